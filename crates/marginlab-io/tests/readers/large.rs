//! Files of many blocks, on any number of threads, and the limits.

use crate::formats::{gzip, utf16};
use crate::{Training, feature, refusal, train};

/// The one result on 1, 2 and 5 threads.
fn on_any_threads(bytes: &[u8]) -> Result<Training, String> {
    let [one, others @ ..] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| train(bytes, ""))
    });
    let parts = |result: &Result<Training, String>| {
        result.clone().map(|training| (training.examples, training.schema, training.lines))
    };
    assert!(others.iter().all(|other| parts(other) == parts(&one)));
    one
}

#[test]
fn blocks_keep_their_quotes_their_characters_and_their_line_numbers() {
    for end in ["\n", "\r\n", "\r"] {
        // Most line ends are within quotes, before what looks like a row or an error.
        let pair = |n| format!("{n},\"Köln{end}1,x,0{end}oops{end}\",0{end}{n}.5,東京,1{end}");
        let text = format!("\u{feff}x,city,y{end}{}", String::from_iter((0..30_000).map(pair)));
        for bytes in [text.as_bytes(), &utf16(&text)] {
            let training = on_any_threads(bytes).unwrap();
            let halves = (0..60_000).map(|half| f64::from(half) / 2.0);
            assert!(feature(&training.examples, 0).into_iter().eq(halves));
            assert_eq!(training.lines.last(), Some(&150_001));
            assert_eq!(training.examples.matrix.features(), 3);
        }
        refusal(on_any_threads((text + "3x,東京,1").as_bytes()), &["line 150002", "3x"]);
    }
}

#[test]
fn the_first_error_is_the_one_reported() {
    let table: fn(usize) -> String = |n: usize| format!("{n}.25,{}\n", n % 2);
    let pairs: fn(usize) -> String = |n: usize| format!("{} 1:{n}.25 7:1\n", n % 2);
    let cases: [(_, &[u8], &str); 4] = [
        (table, b"1,2,3\n", "3 fields"),
        (table, b"\xff,1\n", "not valid UTF-8"),
        (table, b"\"1,1\n", "never closed"),
        (pairs, b"1 2:1 2:1\n", "repeated"),
    ];
    for (row, fault, cause) in cases {
        let rows = String::from_iter((0..70_000).map(row));
        assert_eq!(on_any_threads(rows.as_bytes()).unwrap().lines.len(), 70_000);
        let later = if fault[0] == b'"' { &b""[..] } else { fault };
        let bytes = [rows.as_bytes(), fault, rows.as_bytes(), later, rows.as_bytes()].concat();
        refusal(on_any_threads(&bytes), &["line 70001:", cause]);
    }
}

#[test]
fn a_late_block_settles_the_decimal_mark_and_spells_a_label() {
    let text = format!("x\ty\n{}0,5\t+1\n", "1.250\t-1\n".repeat(100_000));
    let training = on_any_threads(&gzip(text)).unwrap();
    assert_eq!(feature(&training.examples, 0)[99_999..], [1250.0, 0.5]);
    assert_eq!(training.schema.classes.names(), ["-1", "+1"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    // Members of a gzip file follow one another: 4 GB in all.
    let line = format!("{},1\n", "0".repeat(1 << 16));
    refusal(train(gzip(line.repeat(16)).repeat(4000), ""), &["500-fold"]);
    refusal(train("1,".repeat(135_000_000), ""), &["line 1", "256 MB"]);
}

#[test]
fn categories_keep_their_places_across_blocks() {
    // Few and many, dense and sparse, short and too long to be cached, and more than are remembered.
    for (kinds, prefix) in
        [(3, ""), (40, "a \"long\" name, with quotes and a comma "), (140_000, "n")]
    {
        let name = |kind: usize| format!("{prefix}k{kind:06}");
        let kind = |row: usize| row * 7919 % kinds;
        let row = |row| format!("{row},\"{}\",{}\n", name(kind(row)).replace('"', "\"\""), row % 2);
        let rows = 20_000.max(3 * kinds);
        let text = format!("x,kind,y\n{}", String::from_iter((0..rows).map(row)));
        let matrix = on_any_threads(text.as_bytes()).unwrap().examples.matrix;
        assert_eq!((matrix.rows(), matrix.features()), (rows, 1 + kinds));
        for row in 1..rows {
            let mut found = Vec::new();
            matrix.row(row).for_each(|feature, value| {
                found.extend((value != 0.0).then_some((feature, value)))
            });
            assert_eq!(found, [(0, row as f64), (1 + kind(row), 1.0)]);
        }
    }
}
