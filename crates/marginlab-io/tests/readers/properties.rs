//! Properties of the readers: what is written is read, and no bytes cause a panic.

use marginlab_core::{Dataset, Label};
use proptest::prelude::*;
use proptest::strategy::Union;
use proptest::test_runner::RngSeed;

use crate::{feature, predict, refusal, rows, train};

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

fn read(text: &str) -> Result<Dataset, String> {
    let examples = train(text, "")?.examples;
    let labels = examples.classes.iter().map(|&class| Label::from(class == 1)).collect();
    Ok(Dataset::dense(examples.matrix.features(), rows(&examples).concat(), labels).unwrap())
}

/// Numbers of every length and form, and the cases that are hardest to round. A column's numbers are
/// read together, so it has either one form or all.
fn numerals() -> impl Strategy<Value = Vec<String>> {
    // From 2⁵² on, a half lies exactly between two `f64`.
    let halfway = (1u64 << 52..1 << 53, 0..3usize).prop_map(|(whole, side)| {
        let (high, low) = (whole / 1_000_000_000, whole % 1_000_000_000);
        format!("{high}.{low:09}{}e+09", ["5", "499", "501"][side])
    });
    let patterns = [
        "[-+]?[0-9]{1,9}\\.[0-9]{0,22}",
        "-?0\\.0{0,8}[0-9]{1,17}",
        "[-+]?[0-9]\\.[0-9]{1,19}[eE][-+]?[0-2]?[0-9]",
        "-?[0-9]\\.[0-9]{1,6}e[-+][0-2][0-9]",
        "9[0-9]{14,15}e-[0-9]",
        "-?[0-9]{0,4}\\.[0-9]{1,4}",
        "-?[0-9]{1,3}\\.[0-9]{4}",
        "-?[0-9]{0,7}\\.[0-9]{4,8}",
        "[-+]?[0-9]{1,16}",
        "[-+]?[0-9]{1,34}",
        "0{0,14}[0-9]{1,12}\\.[0-9]{1,10}",
    ];
    let mut forms = Vec::from_iter(patterns.map(Strategy::boxed));
    forms.extend([(-1e3..1e3).prop_map(|x: f64| x.to_string()).boxed(), halfway.boxed()]);
    forms.push(Union::new(forms.clone()).boxed());
    Union::new(forms.into_iter().map(|form| proptest::collection::vec(form, 100)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn delimited_text_reads_back_in_every_dialect(data in data_sets(), dialect in dialects()) {
        let text = written(&data, &dialect);
        prop_assert_eq!(read(&text), Ok(data), "{}", text);
    }

    #[test]
    fn libsvm_text_reads_back_from_either_first_index(data in data_sets(), first in 0..2usize) {
        let pair = |(feature, x): (usize, &f64)| format!(" {}:{x:e}", feature + first);
        let text = String::from_iter(data.iter().map(|(row, label)| format!("{}{} # note\n", label.sign(), String::from_iter(row.values().iter().enumerate().map(pair)))));
        prop_assert_eq!(read(&text).unwrap(), data);
    }

    #[test]
    fn every_numeral_is_rounded_as_the_standard_library_rounds_it(numerals in numerals()) {
        let text = String::from_iter(numerals.iter().enumerate().map(|(row, numeral)| format!("{numeral}\t{}\n", row % 2)));
        for text in [text.replace('.', ","), text] {
            let found = feature(&train(text, "--header no").unwrap().examples, 0);
            for (numeral, found) in numerals.iter().zip(&found) {
                prop_assert_eq!(*found, numeral.parse::<f64>().unwrap(), "{}", numeral);
            }
            prop_assert_eq!(found.len(), 100);
        }
    }

    #[test]
    fn a_signature_before_any_bytes_is_refused_as_that_format(bytes: Vec<u8>) {
        for (start, format) in [(&b"PAR1\x15"[..], "Parquet"), (b"PK\x03\x04", "zip"), (b"\x1f\x8b", "gzip"), (b"BZh91AY&SY", "bz2")] {
            refusal(train([start, &bytes].concat(), ""), &[format, "truncated or damaged"]);
        }
    }

    /// Whatever is accepted has every class, true lines, and a schema that can be used.
    #[test]
    fn any_text_is_refused_or_read_consistently(text in "([-+0-9.,;:|#\"'e? \t\r\n]|x|y|é|−|label|\n1,0|\n2,1){0,60}") {
        match train(&text, "--missing mean") {
            Ok(training) => {
                let classes = training.schema.classes.names().len() as u32;
                prop_assert!(classes >= 2 && (0..classes).all(|class| training.examples.classes.contains(&class)));
                let last = text.replace("\r\n", "\n").split(['\n', '\r']).count();
                prop_assert!(training.lines.is_sorted_by(|a, b| a < b) && training.lines.iter().all(|line| (1..=last).contains(line)));
                if let Ok(again) = predict(&training.schema, &text, "--missing mean") {
                    prop_assert_eq!(again.examples.matrix.features(), training.examples.matrix.features());
                }
            }
            Err(message) => prop_assert!(message.starts_with("FILE: ") && !message.contains("damaged"), "{}", message),
        }
    }
}
