//! Properties of the readers: what is written is read, and no bytes cause a panic.

use marginlab_core::{Dataset, Label};
use marginlab_io::input::{Missing, Options, read_training};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Debug)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    labels: [&'static str; 2],
    decimal_comma: bool,
    quoted: bool,
    header: bool,
    title: bool,
}

fn dialects() -> impl Strategy<Value = Dialect> {
    let separators = proptest::sample::select(vec![",", ", ", ";", "\t", "|", " ", "   "]);
    let line_ends = proptest::sample::select(vec!["\n", "\r\n", "\r", "\n\n"]);
    let labels = proptest::sample::select(vec![
        ["-1", "+1"],
        ["0", "1"],
        ["No", "yes"],
        ["FALSE", "TRUE"],
        ["benign", "malignant"],
    ]);
    (separators, line_ends, labels, any::<[bool; 4]>()).prop_map(
        |(separator, line_end, labels, [decimal_comma, quoted, header, title])| {
            let decimal_comma =
                decimal_comma && (separator != ", ") && (quoted || separator != ",");
            Dialect {
                separator,
                line_end,
                labels,
                decimal_comma,
                quoted,
                header,
                title: title && header,
            }
        },
    )
}

/// The first value is 0.5, which settles the decimal mark, and both classes come twice.
fn data_sets() -> impl Strategy<Value = Dataset> {
    let value = prop_oneof![
        (-999..999).prop_map(f64::from),
        (-99_999..99_999).prop_map(|n| f64::from(n) / 1000.0),
        -1e9..1e9,
        -1e-9..1e-9
    ];
    (1..6usize, 4..30usize).prop_flat_map(move |(features, rows)| {
        proptest::collection::vec(value.clone(), features * rows).prop_map(move |mut values| {
            values[0] = 0.5;
            Dataset::dense(
                features,
                values,
                (0..rows).map(|row| Label::from(row % 2 == 0)).collect(),
            )
            .unwrap()
        })
    })
}

fn written(data: &Dataset, dialect: &Dialect) -> String {
    let line = |fields: Vec<String>| {
        let fields = fields
            .into_iter()
            .map(|field| if dialect.quoted { format!("\"{field}\"") } else { field });
        Vec::from_iter(fields).join(dialect.separator) + dialect.line_end
    };
    let number =
        |x: &f64| format!("{x:?}").replace('.', if dialect.decimal_comma { "," } else { "." });
    let title = dialect.title.then(|| format!("Survey{}", dialect.line_end));
    let header = dialect
        .header
        .then(|| line((0..=data.features()).map(|column| format!("v{column}")).collect()));
    let rows = data.iter().map(|(row, label)| {
        line(
            row.values()
                .iter()
                .map(number)
                .chain([dialect.labels[usize::from(label == Label::Positive)].to_owned()])
                .collect(),
        )
    });
    title.into_iter().chain(header).chain(rows).collect()
}

fn read(bytes: impl AsRef<[u8]>, options: &Options) -> anyhow::Result<Dataset> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("data");
    std::fs::write(&path, bytes)?;
    let examples = read_training(&path, options)?.examples;
    let values =
        (0..examples.matrix.rows()).flat_map(|row| examples.matrix.row(row).values().to_vec());
    let labels = examples.classes.iter().map(|&class| Label::from(class > 0));
    Ok(Dataset::dense(examples.matrix.features(), Vec::from_iter(values), labels.collect())?)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn delimited_text_reads_back_in_every_dialect(data in data_sets(), dialect in dialects()) {
        let text = written(&data, &dialect);
        prop_assert_eq!(read(&text, &Options::default()).map_err(|error| format!("{error:#}")), Ok(data), "{}", text);
    }

    #[test]
    fn libsvm_text_reads_back_from_either_first_index(data in data_sets(), first in 0..2usize) {
        let pair = |(feature, x): (usize, &f64)| format!(" {}:{x:e}", feature + first);
        let text = String::from_iter(data.iter().map(|(row, label)| format!("{}{} # note\n", label.sign(), String::from_iter(row.values().iter().enumerate().map(pair)))));
        prop_assert_eq!(read(text, &Options::default()).unwrap(), data);
    }

    #[test]
    fn any_bytes_give_rows_or_a_message(bytes: Vec<u8>, text in "([-+0-9.,;:|#\"e? \t\r\n]|x|y|é|−|label|\n1,0|\n2,1){0,60}") {
        let options = Options { missing: Some(Missing::Mean), ..Options::default() };
        for start in [&b""[..], b"PAR1", b"PK\x03\x04", b"\x1f\x8b"] {
            prop_assert!(read([start, &bytes].concat(), &options).map_or_else(|error| !error.to_string().is_empty(), |data| data.rows() >= 2));
        }
        prop_assert!(read(text, &options).map_or_else(|error| !error.to_string().is_empty(), |data| data.only_class().is_none()));
    }
}
