//! One table in every format and dialect, and the files that are refused as a whole.

use std::io::Write;

use crate::{CLEAN, CLEAN_ROWS, feature, refusal, remedied, rows, train};

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(text: &str) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_table_gives_the_same_rows_however_it_was_saved() {
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', " | "),
        CLEAN.replace("-1", "1-"),
        CLEAN.replace("y\n", "y\n-,-,-\n"),
        CLEAN.replace("size", "PAR1"),
        CLEAN.replace("size", "BZh9"),
        CLEAN.replace("0.5", "# first, second, third\n\u{feff}size,price,y\n0.5"),
        CLEAN.replace("0.5", "# a 5,\"inch note\n0.5"),
        format!("Price list,,\nExported,2024,\n\n{}", CLEAN.replace('\n', ",,\n,,\n")),
        format!("# {}", CLEAN.replace(',', "   ")),
        format!("```csv\n{CLEAN}```\n"),
        "'size, m','price','y'\n'1.5',1200,'-1'\n4.25,300,'1'\n0.5,2500,'-1'\n5,1000,'1'".into(),
        "sep=;\nsize;price;y\n1,5;1.200;no\n4,25;300;YES\n0,5;2.500;No\n5;1.000; yes\n".into(),
        "size,price,y\n(m),(€),\n1.5,\"$1,200\",FALSE\n4.25,$300,TRUE\n0.5,\"$2,500\",FALSE\n5,\"$1,000\",TRUE".into(),
        ",size,price,y\n0,1.5,1200,0\n1,4.25,300,1\n2,0.5,2500,0\n3,5,1000,1\n".into(),
        "\"size\" \"price\" \"y\"\n\"a b\" 1.5 1200 0\n\"c\" 4.25 300 1\n\"d\" 0.5 2500 0\n\"e\" 5 1000 1\n".into(),
        "2019,2020,passed\n1.5,1200,0\n4.25,300,1\n0.5,2500,0\n5,1000,1\n".into(),
        "Class\tsize\tprice\n−1\t1.5\t1 200\n1\t4.25\t300\n−1\t0.5\t2 500\n1\t5\t1 000\n".into(),
        "0,1,2\n1.5,1200,0\n4.25,300,1\n0.5,2500,0\n5.0,1000,1\n".into(),
        "1.5,1200,-\n4.25,300,+\n0.5,2500,-\n5,1000,+\n".into(),
        "# prices\n-1 1:1.5 2:1200\n+1 qid:7 2:300 1:4.25 # it's \"unsorted\n-1 1:.5 2:25e2#x y\n+1 1:5 2:1000".into(),
        "0 0:1.5 1:1200\n1 0:4.25 1:300\n0 0:.5 1:2500\n1 0:5 1:1000".into(),
    ];
    let (top, bottom) = CLEAN.split_at(20);
    let others = [
        utf16(&format!("\u{feff}{CLEAN}")),
        gzip(CLEAN),
        [gzip(top), gzip(bottom)].concat(),
        [bzip2(top), bzip2(bottom)].concat(),
        [gzip(top), vec![0; 7], gzip(bottom), vec![0; 100_000]].concat(),
        [bzip2(CLEAN), vec![0; 512]].concat(),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        let shown = String::from_utf8_lossy(&bytes);
        let examples =
            train(&bytes, "").unwrap_or_else(|error| panic!("{error}\n{shown}")).examples;
        assert_eq!(rows(&examples), CLEAN_ROWS, "{shown}");
        assert_eq!(examples.classes, [0, 1, 0, 1], "{shown}");
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_its_cause() {
    let cases: &[(String, &[&str])] = &[
        (String::new(), &["empty"]),
        ("size,price,y\n".into(), &["no data rows"]),
        (CLEAN.replace("4.25,300", "4.25"), &["line 3", "2 fields found, 3 expected"]),
        ("1.5,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1".into(), &["line 1", "2 fields found"]),
        ("1.5x,1200,-1\n4.25,300,1\n0.5,2500,-1\n5,1000,1".into(), &["line 1", "1.5x"]),
        ("x,z\n1.5,abc\n2,0\n3,1\n4,0\n5,1\n6,0".into(), &["line 2", "abc"]),
        ("1.5,abc\n2,0\n3,1\n4,0".into(), &["line 1", "--header"]),
        ("x,y\nabc,1\n2,0\n3,1\n4,0".into(), &["line 2", "abc"]),
        ("1,a\n1,2,3,b\n4,5,6,a\n7,8,9,b".into(), &["line 1", "2 fields found"]),
        ("age,kids\n30,1,0\n41,2,1\n30,0,1\n25,1,0".into(), &["line 1", "2 names for 3 columns"]),
        (CLEAN.replace("1.5,1200,-1", "NA,NA,NA"), &["line 2", "missing"]),
        (CLEAN.replace("300", "-inf"), &["line 3", "finite"]),
        (CLEAN.replace("300", "1e200"), &["line 3", "too large"]),
        (CLEAN.replace("300", "\"300"), &["line 3", "never closed"]),
        (CLEAN.replace("1200", "\"1200"), &["line 2", "never closed"]),
        (CLEAN.replace(",-1", ",1"), &["only value 1", "two classes"]),
        ("price;y\n1.25;0\n3,5;1\n".into(), &["line 3", "decimal comma"]),
        ("1 1:2\n-1 1:3 1:4\n".into(), &["line 2", "index 1 is repeated"]),
        ("1 1:2\n-1 100000001:3\n".into(), &["line 2", "too large"]),
        ("1 1:2 2:1 3:1\n-1 1:3,5\n".into(), &["line 2", "3,5"]),
        ("3 1:2\n4 1:3\n3,4 1:1\n".into(), &["line 3", "multi-label"]),
        ("3,5 1:2\n4,1,2 1:3\n3,4 1:1\n".into(), &["line 1", "multi-label"]),
        ("\0\u{1}\u{2}\u{3}junk".into(), &["not text"]),
        ("PAR1\u{15}\u{4} and no footer".into(), &["Parquet", "truncated or damaged"]),
        ("% loans\n\n@RELATION loans\n@attribute x real\n@data\n1,a\n2,b\n".into(), &["ARFF"]),
    ];
    for (contents, words) in cases {
        refusal(train(contents, ""), words);
    }
}

#[test]
fn formats_that_are_not_read_are_named() {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("table.csv", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(CLEAN.as_bytes()).unwrap();
    let cases = [
        (zip.finish().unwrap().into_inner(), "zip archive"),
        (b"\xfd7zXZ\0\0\x04".to_vec(), "xz file"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec(), "xls workbook"),
        (b"\x93NUMPY\x01\0".to_vec(), "npy file"),
        (gzip([&[0; 257][..], b"ustar\0"].concat()), "tar archive"),
        (gzip(CLEAN)[..30].to_vec(), "gzip file is truncated"),
        ([gzip(CLEAN), b"\0\0 and more".to_vec()].concat(), "gzip file is truncated"),
        (bzip2(CLEAN)[..30].to_vec(), "bz2 file is truncated"),
    ];
    for (bytes, name) in cases {
        refusal(train(bytes, ""), &[name]);
    }
}

#[test]
fn encodings_go_by_the_names_that_other_programs_use() {
    let latin = b"K\xf6ln,y\n1,0\n2,1\n";
    let name = |training: crate::Training| training.schema.features.name(0);
    assert_eq!(name(remedied(latin, "", &["line 1"], "--encoding windows-1252")), "Köln");
    let text = "Köln,y\n1,0\n2,1\n";
    assert_eq!(name(remedied(utf16(text), "", &["not text"], "--encoding utf-16le")), "Köln");
    let marked = format!("\u{feff}{text}").into_bytes();
    let cases = [
        ("latin-1", &latin[..]),
        ("Latin_1", latin),
        ("utf-8-sig", &marked),
        ("utf_16_le", &utf16(text)),
    ];
    for (encoding, bytes) in cases {
        assert_eq!(name(train(bytes, &format!("--encoding {encoding}")).unwrap()), "Köln");
    }
    refusal(train(text, "--encoding morse"), &["morse"]);
}

#[test]
fn quotation_marks_count_only_where_they_open_a_field() {
    let text = "x,pipe,note,y\n1,3\" bore,\"two\nlines\",0\n2, \"a,b\",it's,1\n3,3\" bore,it's,0\n\
                4,\"a,b\",\"two\nlines\",1\n5,\"3\"\" bore\",it's,1\n";
    let training = train(text, "").unwrap();
    let names = (1..5).map(|feature| training.schema.features.name(feature));
    assert_eq!(
        Vec::from_iter(names),
        ["pipe=3\" bore", "pipe=a,b", "note=it's", "note=two\nlines"]
    );
    assert_eq!(feature(&training.examples, 1), [1.0, 0.0, 1.0, 0.0, 1.0]);
    assert_eq!(training.lines, [2, 4, 5, 6, 8]);
}

#[test]
fn a_line_with_a_hash_and_the_tables_fields_is_a_row() {
    let text = "lane,x,y\n# 1,1,0\n# 2,2,1\n# a remark\n# 1,3,1\nouter,4,0\n";
    assert_eq!(feature(&train(text, "--ignore lane").unwrap().examples, 0), [1.0, 2.0, 3.0, 4.0]);
    let words = "lane,kind,y\n# a,p,no\nb,q,yes\n# a,q,yes\nb,p,no\nb,p,no\n";
    assert_eq!(train(words, "").unwrap().lines, [2, 3, 4, 5, 6]);
    refusal(train(CLEAN.replace("0.5", "# 0.5"), ""), &["line 4", "# 0.5"]);
}

#[test]
fn a_first_line_that_counts_up_is_not_taken_for_a_row_in_silence() {
    let joined = "0,0,1\n1,0.5,2.5\n0,1.5,0.25\n1,3.5,1.5\n0,2.5,0.75\n";
    let pixels = "0,1,2,3,4,5\n0,9,0,7,0,1\n3,0,8,0,4,0\n0,1,0,3,0,1\n5,0,2,0,1,0\n";
    for (text, flags) in [(joined, "--label first"), (pixels, "")] {
        assert_eq!(remedied(text, flags, &["line 1"], "--header yes").lines, [2, 3, 4, 5]);
    }
    assert_eq!(remedied(joined, "--label first", &[], "--header no").lines, [1, 2, 3, 4, 5]);
    assert_eq!(train("0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "").unwrap().lines.len(), 4);
    assert_eq!(train("0,1,1\n0,0,0\n1,0,1\n1,1,0\n", "").unwrap().lines.len(), 4);
}

#[test]
fn a_first_line_of_wavelengths_is_not_taken_for_a_row_in_silence() {
    let table = |first: &str, rows: usize, level: usize| {
        let features = first.matches(',').count();
        let row = |row: usize| {
            let value =
                |column: usize| format!("{}.{}5,", level + (7 * row + 13 * column) % 30, row % 9);
            format!("{}{}\n", String::from_iter((0..features).map(value)), row % 2)
        };
        format!("{first}\n{}", String::from_iter((0..rows).map(row)))
    };
    for (names, rows, level) in [
        ("400,410,1", 4, 0),
        ("400,410,1", 300, 0),
        ("700,550,400,0", 40, 0),
        ("400.5,410.5,420.5,1", 40, 0),
        ("400,410,420,425,1", 40, 398),
    ] {
        let text = table(names, rows, level);
        assert_eq!(remedied(&text, "", &["line 1", "header"], "--header yes").lines.len(), rows);
        assert_eq!(train(&text, "--header no").unwrap().lines.len(), rows + 1);
    }
    assert_eq!(train(table("0,0", 30, 100), "").unwrap().lines.len(), 31);
    for first in [
        "0,0,0",
        "1,3,4,1",
        "3,12,0",
        "0,0,0,0,1",
        "9,2,17,1",
        "400.5,410.25,1",
        "400,3,1",
        "1.5,2.5,3.5,0",
    ] {
        for rows in [4, 40] {
            assert_eq!(train(table(first, rows, 0), "").unwrap().lines.len(), rows + 1, "{first}");
        }
    }
}

#[test]
fn single_quotes_are_quotes_only_where_they_make_a_table() {
    let names = |text: &str| {
        let features = train(text, "").unwrap().schema.features;
        Vec::from_iter((0..features.count()).map(|feature| features.name(feature)))
    };
    let eras = "era,phrase,y\n".to_owned() + &"'70s,top ten',1\nplain,plain,0\n".repeat(3);
    assert_eq!(names(&eras), ["era='70s", "era=plain", "phrase=plain", "phrase=top ten'"]);
    let decades = "era,y\n".to_owned() + &"'70s,1\n'80s,0\n".repeat(3);
    assert_eq!(names(&decades), ["era='70s", "era='80s"]);
    let towns = "town,y\n".to_owned() + &"'Newark, NJ',1\n'Land''s End',0\n".repeat(3);
    assert_eq!(names(&towns), ["town=Land's End", "town=Newark, NJ"]);
}

#[test]
fn an_empty_text_in_quotes_is_a_field_between_spaces() {
    let text = "x kind y\n1 \"a b\" 0\n2\t\"\"   1\n3 \"a b\" 1\n4 c 0\n";
    assert_eq!(remedied(text, "", &["line 3", "missing"], "--missing drop").lines, [2, 4, 5]);
}

#[test]
fn a_first_row_of_rare_words_is_not_taken_for_a_header_in_silence() {
    let rows = "red,big,yes\nblue,small,no\nred,small,yes\nblue,big,no\n".repeat(3);
    let training = remedied(format!("purple,huge,yes\n{rows}"), "", &["line 1"], "--header no");
    assert_eq!(training.lines.len(), 13);
    assert_eq!(train(format!("purple,big,yes\n{rows}"), "").unwrap().lines.len(), 13);
    let named = train(format!("colour,size,ripe\n{rows}"), "").unwrap();
    assert!(named.lines.len() == 12 && named.notices[0].contains("took line 1 for the header"));
}
