//! Workbooks and parquet files, which say what their cells are.

use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet};

use crate::{CLEAN, CLEAN_ROWS, feature, predict, refusal, remedied, rows, train};

/// Written by `make_parquet.py` beside them.
const FROM_PANDAS: &[u8] = include_bytes!("../fixtures/pandas.parquet");
const FROM_ARROW: &[u8] = include_bytes!("../fixtures/arrow.parquet");
/// Its columns that cannot be features as they are.
const UNUSABLE: &str = "--ignore huge --ignore ragged --ignore shop";

/// A table from row 3 and column B of a second sheet, under a title, and then changed.
fn workbook(table: &str, change: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "A cover sheet").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.merge_range(0, 1, 0, 3, "Prices", &Format::new()).unwrap();
    for (row, line) in (2..).zip(table.lines()) {
        for (column, field) in (1..).zip(line.split(',')) {
            match field.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, field).unwrap(),
            };
        }
    }
    change(sheet);
    workbook.save_to_buffer().unwrap()
}

#[test]
fn typed_numbers_have_no_decimal_mark() {
    for flags in ["", "--decimal comma", "--decimal point"] {
        let training = train(workbook(CLEAN, |_| ()), flags).unwrap();
        assert_eq!(rows(&training.examples), CLEAN_ROWS);
        assert_eq!(training.lines, [4, 5, 6, 7]);
    }
    let halves = workbook("x,y\n1,0.25\n2,1.125\n", |_| ());
    assert_eq!(train(halves, "").unwrap().schema.classes.names(), ["0.25", "1.125"]);

    let with_text = workbook(CLEAN, |sheet| _ = sheet.write(4, 1, "2,750").unwrap());
    for (remedy, value) in [("--decimal comma", 2.75), ("--decimal point", 2750.0)] {
        let training = remedied(&with_text, "", &["line 5", "2,750"], remedy);
        assert_eq!(feature(&training.examples, 0), [1.5, value, 0.5, 5.0]);
    }
}

#[test]
fn a_merged_cell_is_in_each_of_its_rows_and_columns() {
    let merged = workbook("a,b,y\n,1,0\n,2,1\n,3,\n,,\n", |sheet| {
        for (top, left, bottom, right, value) in [(3, 1, 5, 1, 7), (6, 1, 6, 2, 9), (5, 3, 6, 3, 1)]
        {
            sheet.merge_range(top, left, bottom, right, "", &Format::new()).unwrap();
            sheet.write(top, left, value).unwrap();
        }
    });
    let examples = train(merged, "").unwrap().examples;
    assert_eq!(rows(&examples), [[7.0, 1.0], [7.0, 2.0], [7.0, 3.0], [9.0, 9.0]]);
    assert_eq!(examples.classes, [0, 1, 1, 1]);
}

#[test]
fn formulas_count_only_once_they_are_computed() {
    let with_results = |results: [&str; 4]| {
        workbook(CLEAN, |sheet| {
            for (row, result) in (3..).zip(results) {
                sheet.write(row, 2, Formula::new("=B4*2").set_result(result)).unwrap();
            }
        })
    };
    let placeholders = with_results(["0"; 4]);
    refusal(train(&placeholders, ""), &["line 4, column \"price\"", "never computed"]);
    assert_eq!(train(&placeholders, "--ignore price").unwrap().examples.matrix.features(), 1);
    let computed = train(with_results(["3", "0", "1", "10"]), "").unwrap();
    assert_eq!(feature(&computed.examples, 1), [3.0, 0.0, 1.0, 10.0]);
    let failed = with_results(["3", "#DIV/0!", "1", "10"]);
    assert_eq!(remedied(failed, "", &["line 5", "#DIV/0!"], "--missing drop").lines, [4, 6, 7]);
}

#[test]
fn durations_are_seconds_and_dates_are_no_numbers() {
    let formatted = |format: &str| {
        workbook(CLEAN, |sheet| {
            for (row, days) in (3..).zip([0.25, 1.5, 2.0, 61.0 / 86_400.0]) {
                sheet
                    .write_with_format(row, 2, days, &Format::new().set_num_format(format))
                    .unwrap();
            }
        })
    };
    let training = train(formatted("[h]:mm:ss"), "").unwrap();
    assert_eq!(feature(&training.examples, 1), [21_600.0, 129_600.0, 172_800.0, 61.0]);
    assert!(training.notices.concat().contains("read as seconds"));
    refusal(train(formatted("yyyy-mm-dd"), ""), &["line 4", "not a number", "--ignore price"]);
}

#[test]
fn parquet_from_pandas_keeps_its_types() {
    let words = ["row 2, column \"count\"", "row 1, column \"day\""];
    let remedy = "--ignore day --ignore span --ignore tags --missing mean";
    let training = remedied(FROM_PANDAS, "", &words, remedy);
    let expected = [
        ("size", [1.5, 4.25, 0.5, 5.0]),
        ("count", [3.0, 0.0, 1.0, 2.0]),
        ("ripe", [1.0, 0.0, 0.0, 1.0]),
        ("ward=10", [1.0, 0.0, 1.0, 0.0]),
        ("ward=20", [0.0, 0.0, 0.0, 1.0]),
        ("ward=30", [0.0, 1.0, 0.0, 0.0]),
        ("region=EU", [0.0, 1.0, 1.0, 0.0]),
        ("region=NA", [1.0, 0.0, 0.0, 1.0]),
        ("wait", [90.0, 0.5, 86_400.0, 0.0]),
        ("price", [1.25, 2.5, 0.75, 8.0]),
        ("month", [2.0, 3.0, 4.0, 5.0]),
    ];
    assert_eq!(training.examples.matrix.features(), expected.len());
    for (place, (name, values)) in expected.into_iter().enumerate() {
        assert_eq!(training.schema.features.name(place), name);
        assert_eq!(feature(&training.examples, place), values, "{name}");
    }
    assert_eq!(
        (training.examples.classes, training.examples.gaps),
        (vec![0, 1, 0, 1], vec![(1, 1)])
    );
}

#[test]
fn a_parquet_file_with_any_byte_changed_gives_rows_or_a_message() {
    use marginlab_io::{Column, Numeric, parquet};
    let x = Column::Numbers(Numeric::Float, vec![0.5, 1.5, 2.5, 3.5]);
    let y = Column::texts(["a", "b", "a", "b"].into_iter().map(Some));
    let mut whole = Vec::new();
    parquet::write(4, &[("x", &x), ("y", &y)], Vec::new(), &mut whole).unwrap();
    assert_eq!(train(&whole, "").unwrap().examples.classes, [0, 1, 0, 1]);
    let is_called_damaged = |&place: &usize| {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        train(bytes, "").is_err_and(|message| message.contains("truncated or damaged"))
    };
    assert!((4..whole.len()).filter(is_called_damaged).count() > 100);
}

#[test]
fn a_parquet_page_that_claims_endless_values_is_refused() {
    use marginlab_io::{Column, Numeric, parquet};

    let x = Column::Numbers(Numeric::Float, vec![1.5, f64::NAN, 3.5, 4.5]);
    let (y, mut bytes) = (Column::Numbers(Numeric::Integer, vec![0.0, 1.0, 0.0, 1.0]), Vec::new());
    parquet::write(4, &[("x", &x), ("y", &y)], Vec::new(), &mut bytes).unwrap();
    assert_eq!(train(&bytes, "--missing drop").unwrap().lines, [1, 3, 4]);
    // Thrift opens a data page's header, and gives its count in zigzag form: 8 is 4, and 1 is −1.
    let header = bytes.windows(3).position(|bytes| bytes == [0x2c, 0x15, 8]).unwrap();
    bytes[header + 2] = 1;
    refusal(train(&bytes, "--missing drop"), &["truncated or damaged"]);
}

#[test]
fn half_floats_are_numbers_and_lists_are_several_features() {
    let words = [
        "\"huge\" holds decimals of over 38 digits",
        "2 in row 1, and 1 in row 4",
        "too many digits",
    ];
    let training = remedied(FROM_ARROW, "--missing mean", &words, UNUSABLE);
    let features = &training.schema.features;
    let names = Vec::from_iter((0..features.count()).map(|feature| features.name(feature)));
    assert_eq!(names, ["half", "vector[0]", "vector[1]", "vector[2]", "pair[0]", "pair[1]"]);
    let expected = [
        [0.5, 1.0, 2.0, 3.0, 0.25, -1.0],
        [-1.5, 0.0, 0.0, 0.0, 0.5, -2.0],
        [2048.0, 4.0, 0.0, 6.0, 0.75, -3.0],
        [0.125, 7.0, 8.0, 9.0, 1.0, -4.0],
    ];
    assert_eq!(rows(&training.examples), expected);
    assert_eq!(training.examples.gaps, [(1, 1), (1, 2), (1, 3), (2, 2)]);
    refusal(train(FROM_ARROW, UNUSABLE), &["row 2, column \"vector\"", "missing"]);
    refusal(train(FROM_ARROW, "--label vector"), &["\"vector\" holds lists"]);

    assert!(training.schema.needs_format_3());
    let later = predict(&training.schema, FROM_ARROW, "--missing drop").unwrap();
    assert_eq!(rows(&later.examples), [expected[0], expected[3]]);
    refusal(
        predict(&training.schema, "half,vector,pair\n1,2,3\n", ""),
        &["had lists of 3 numbers"],
    );

    let flags = "--ignore huge,ragged,vector --group shop";
    assert_eq!(train(FROM_ARROW, flags).unwrap().groups, Some(vec![0, 1, 0, 1]));
}

#[test]
fn a_page_that_fails_its_checksum_is_refused_if_its_column_is_used() {
    // The half float 2048, which the column has once.
    let (mut bytes, values) = (FROM_ARROW.to_vec(), [0x00, 0xbe, 0x00, 0x68]);
    let place = bytes.windows(4).position(|found| found == values).unwrap();
    bytes[place + 2] ^= 1;
    let flags = format!("{UNUSABLE} --missing mean");
    refusal(train(&bytes, &flags), &["column \"half\"", "damaged", "checksum"]);
    assert_eq!(train(&bytes, &format!("{flags} --ignore half")).unwrap().lines.len(), 4);
}

#[test]
fn wide_integers_are_numbers_and_distinct_bytes_stay_distinct() {
    let examples = train(include_bytes!("../fixtures/polars.parquet"), "").unwrap().examples;
    assert_eq!(rows(&examples), [[1.0, 1.0, 0.0], [-2.0, 0.0, 1.0], [3.0, 1.0, 0.0]]);
}
