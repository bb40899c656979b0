use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::common::{Lab, assert_contains, finish};

const CLEAN: &str = "size,price,y\n1.5,1200,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn workbook() -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "A cover sheet").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Prices").unwrap();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, field) in (1..).zip(line.split(',')) {
            match field.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, field).unwrap(),
            };
        }
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_table_gives_the_same_plane_however_it_was_saved() {
    let answer = |bytes: &[u8]| {
        let fit = Lab::with("data", bytes).json("fit data --algorithm pla --max-updates 50");
        json!([fit["rows"], fit["weights"], fit["bias"]])
    };
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', " | "),
        CLEAN.replace("-1", "1-"),
        CLEAN.replace("y\n", "y\n-,-,-\n"),
        format!("Price list,,\nExported,2024,\n\n{}", CLEAN.replace('\n', ",,\n,,\n")),
        format!("# {}", CLEAN.replace(',', "   ")),
        format!("```csv\n{CLEAN}```\n"),
        "sep=;\nsize;price;y\n1,5;1.200;no\n4,25;300;YES\n0,5;2.500;No\n5;1.000; yes\n".to_owned(),
        "size,price,y\n(m),(€),\n1.5,\"$1,200\",FALSE\n4.25,$300,TRUE\n0.5,\"$2,500\",FALSE\n5,\"$1,000\",TRUE".to_owned(),
        ",size,price,y\n0,1.5,1200,0\n1,4.25,300,1\n2,0.5,2500,0\n3,5,1000,1\n".to_owned(),
        "\"size\" \"price\" \"y\"\n\"a b\" 1.5 1200 0\n\"c\" 4.25 300 1\n\"d\" 0.5 2500 0\n\"e\" 5 1000 1\n".to_owned(),
        "2019,2020,passed\n1.5,1200,0\n4.25,300,1\n0.5,2500,0\n5,1000,1\n".to_owned(),
        "0,1,2\n1.5,1200,0\n4.25,300,1\n0.5,2500,0\n5,1000,1\n".to_owned(),
        "Class\tsize\tprice\n−1\t1.5\t1 200\n1\t4.25\t300\n−1\t0.5\t2 500\n1\t5\t1 000\n".to_owned(),
        "# prices\n-1 1:1.5 2:1200\n+1 qid:7 2:300 1:4.25 # unsorted\n-1 1:.5 2:25e2\n+1 1:5 2:1000".to_owned(),
        "0 0:1.5 1:1200\n1 0:4.25 1:300\n0 0:.5 1:2500\n1 0:5 1:1000".to_owned(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = answer(CLEAN.as_bytes());
    for bytes in
        texts.map(String::into_bytes).into_iter().chain([utf16, gzip(CLEAN.as_bytes()), workbook()])
    {
        assert_eq!(answer(&bytes), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn generated_files_read_back_to_the_same_bits_in_every_format() {
    let lab = Lab::new();
    let fits = ["csv", "parquet", "libsvm"].map(|format| {
        lab.run(&format!("generate --rows 60 --dimension 5 --seed 3 --out rows.{format}"));
        lab.json(&format!("fit rows.{format} --algorithm pla"))["weights"].clone()
    });
    assert!(
        lab.text("rows.csv").starts_with("x1,x2,x3,x4,x5,y\n")
            && fits[0] == fits[1]
            && fits[0] == fits[2]
    );
    let piped = finish(lab.limited("true", "fit - --algorithm pla --json < rows.parquet"), 0);
    assert_contains(&piped.out, &[&fits[0].to_string()]);
    lab.refuses("generate --generator hadamard --margin 0.1 --out rows.csv", &["--margin"]);
    lab.refuses("generate --rows 1000000000 --dimension 1000 --out rows.csv", &["limit"]);
}

#[test]
fn a_bad_file_is_refused_with_its_line_its_cause_and_the_remedy() {
    let cases: &[(String, &[&str])] = &[
        (String::new(), &["empty"]),
        ("size,price,y\n".into(), &["no data rows"]),
        (CLEAN.replace("4.25,300", "4.25"), &["line 3", "2 fields found, 3 expected"]),
        ("1.5,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1".into(), &["line 1", "2 fields found"]),
        ("1.5x,1200,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1".into(), &["line 1", "1.5x"]),
        ("x,y\nabc,1\n2,0\n3,1\n4,0".into(), &["line 2", "abc"]),
        ("1,a\n1,2,3,b\n4,5,6,a\n7,8,9,b".into(), &["line 1", "2 fields found"]),
        (CLEAN.replace("1.5,1200,-1", "NA,NA,NA"), &["line 2", "missing"]),
        (CLEAN.replace("300", "3OO"), &["line 3", "\"price\"", "3OO", "--ignore price"]),
        (CLEAN.replace("300", ""), &["line 3", "missing", "--missing"]),
        (CLEAN.replace("300", "-inf"), &["line 3", "finite"]),
        (CLEAN.replace("300", "1e200"), &["line 3", "too large"]),
        (CLEAN.replace("300", "\"300"), &["line 3", "never closed"]),
        (CLEAN.replace(",-1", ",1"), &["only value 1", "two classes"]),
        (CLEAN.replace("2500,-1", "2500,2"), &["line 4", "-1, 1 and 2", "--positive"]),
        (CLEAN.replace("2500,-1", "2500,"), &["line 4", "label is missing"]),
        ("price,y\n\"1,200\",0\n300,1\n".into(), &["line 2", "1,200", "--decimal"]),
        ("price;y\n1.200;0\n300;1\n".into(), &["line 2", "1.200", "--decimal"]),
        ("price;y\n1.25;0\n3,5;1\n".into(), &["line 3", "decimal comma"]),
        ("name,x,y\nAnn,1,0\nBo,2,1\nCy,3,0\n".into(), &["unique ID", "--ignore name"]),
        ("weight,y\n5 kg,0\n7 kg,1\n5 kg,0\n".into(), &["line 2", "not a number"]),
        ("1 1:2\n-1 1:3 1:4\n".into(), &["line 2", "index 1 is repeated"]),
        ("1 1:2\n-1 100000001:3\n".into(), &["line 2", "too large"]),
        ("\0\u{1}\u{2}\u{3}junk".into(), &["not text"]),
        ("PAR1 and no footer".into(), &["truncated or damaged"]),
    ];
    for (contents, words) in cases {
        Lab::with("data.csv", contents)
            .refuses("fit data.csv", &[words, &["data.csv"][..]].concat());
    }
}

#[test]
fn flags_settle_what_a_file_leaves_open() {
    let lab = Lab::with("latin.csv", b"K\xf6ln,y\n1,0\n2,1\n");
    lab.refuses("fit latin.csv", &["line 1", "--encoding"]);
    assert_contains(&lab.run("fit latin.csv --encoding windows-1252").out, &["Köln"]);

    lab.write("prices.csv", "price,y\n\"1,200\",0\n300,1\n");
    let margin = |mark| {
        lab.json(&format!("inspect prices.csv --decimal {mark}"))["svm_margin"].as_f64().unwrap()
    };
    assert!((margin("point") - 450.0).abs() < 1e-9 && (margin("comma") - 149.4).abs() < 1e-9);

    lab.write(
        "kinds.csv",
        "id,kind,x,colour\n1,a,1,red\n2,b,2,RED\n3,c,?,blue\n4,a,4,blue\n5,b,8,red\n",
    );
    let counts = |flags: &str| {
        let found = lab.json(&format!("inspect kinds.csv --label kind --ignore 1 {flags}"));
        json!([found["positive"], found["negative"], found["features"]])
    };
    assert_eq!(counts("--positive a --missing mean"), json!([2, 3, 3]));
    assert_eq!(counts("--positive c --negative a --missing mean"), json!([1, 2, 3]));
    assert_eq!(counts("--positive a --missing drop"), json!([2, 2, 3]));
    lab.refuses("inspect kinds.csv --label knid", &["\"kind\""]);
}

#[test]
fn input_past_a_limit_is_refused_within_two_gigabytes() {
    // Members of a gzip file follow one another: 4 GB in all.
    let lab = Lab::with("bomb.gz", gzip(&b"1,1\n".repeat(1 << 20)).repeat(1000));
    let refusal = |line| finish(lab.limited("ulimit -v 2000000", line), 1).err;
    assert_contains(&refusal("fit bomb.gz"), &["500-fold"]);
    lab.write("line.csv", "1,".repeat(135_000_000));
    assert_contains(&refusal("fit line.csv"), &["line 1", "256 MB"]);
    assert_contains(
        &refusal("generate --rows 900000 --dimension 1000 --out large.csv"),
        &["out of memory"],
    );
}

#[test]
fn a_file_of_many_blocks_keeps_its_quotes_its_characters_and_its_line_numbers() {
    for line_end in ["\n", "\r\n", "\r"] {
        let rows =
            format!("1,\"Köln{line_end}am Rhein\",0{line_end}2.5,東京,1{line_end}").repeat(40_000);
        let text = format!("\u{feff}x,city,y{line_end}{rows}");
        let lab =
            Lab::with("wide.txt", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
        let found = lab.json("inspect wide.txt");
        assert_eq!(json!([found["rows"], found["features"]]), json!([80_000, 3]));
        lab.write("typo.csv", text + "3x,東京,1");
        lab.refuses("inspect typo.csv", &["line 120002", "3x"]);
    }
}
