//! Columns of features and of weights: numbers, categories, gaps, and the remedies for each.

use crate::{CLEAN, feature, predict, refusal, remedied, rows, test, train};

#[test]
fn numbers_are_read_as_people_write_them() {
    let cases = [
        ("0,234", 0.234),
        ("1.234,5", 1234.5),
        ("1,234,567", 1_234_567.0),
        ("12,34,567", 1_234_567.0),
        ("1\u{a0}234", 1234.0),
        ("1 234,567", 1234.567),
        ("−1,5e-3", -0.0015),
        ("($1,200.50)", -1200.5),
        ("12.3%", 0.123),
        ("1-", -1.0),
        ("3.400E+03", 3400.0),
    ];
    let read = |text: &str, flags| train(format!("x\ty\n7\t0\n{text}\t1\n8\t0\n"), flags);
    for (text, value) in cases {
        assert_eq!(feature(&read(text, "").unwrap().examples, 0)[1], value, "{text}");
    }
    for text in ["12,34,5", "1.2.2020", "--1", "1e999", "1.5e", "1.5e+0x"] {
        refusal(read(text, ""), &["line 3", "number"]);
    }
    for (text, point, comma) in
        [("-1,234", -1234.0, -1.234), ("$1.234", 1.234, 1234.0), ("1,234%", 12.34, 0.01234)]
    {
        let value = |flags| feature(&read(text, flags).unwrap().examples, 0)[1];
        assert_eq!([value("--decimal point"), value("--decimal comma")], [point, comma]);
    }
}

#[test]
fn only_columns_of_numbers_in_use_settle_the_decimal_mark() {
    let tagged = "x,tags,y\n2.125,\"5,6\",0\n3,\"7,8\",1\n4.375,\"5,6\",1\n";
    for flags in ["--ignore tags", "--text tags"] {
        assert_eq!(feature(&train(tagged, flags).unwrap().examples, 0), [2.125, 3.0, 4.375]);
    }
    let thousands = remedied(tagged, "", &["line 2", "2.125"], "--decimal comma");
    assert_eq!(rows(&thousands.examples)[0], [2125.0, 5.6]);

    let versions = "version;price;y\n1.5;2,125;0\n2.5;3;1\n";
    let training = remedied(versions, "", &["line 2", "2,125"], "--decimal point");
    assert_eq!(rows(&training.examples)[0], [1.5, 2125.0]);
    let training = remedied(versions, "--ignore version", &["line 2"], "--decimal comma");
    assert_eq!(rows(&training.examples)[0], [2.125]);
    refusal(train(versions, "--decimal comma"), &["line 2", "decimal point"]);
    refusal(train("price;y\n1.200;0\n300;1\n", ""), &["line 2", "1.200", "--decimal"]);

    let schema = train("x;y\n1,5;0\n2,5;1\n", "").unwrap().schema;
    assert_eq!(rows(&predict(&schema, "x;y\n1,250;0\n", "").unwrap().examples), [[1.25]]);
    refusal(predict(&schema, "x,y\n1.250,0\n", ""), &["--decimal"]);
}

#[test]
fn missing_values_are_refused_dropped_or_marked() {
    for gap in ["", "?", "NA", "NaN", "-", "#DIV/0!"] {
        let text = CLEAN.replace("300", gap);
        let dropped = remedied(&text, "", &["line 3", "missing"], "--missing drop");
        assert_eq!((dropped.data_rows, dropped.lines), (vec![0, 2, 3], vec![2, 4, 5]));
        let examples = remedied(&text, "", &[], "--missing mean").examples;
        assert_eq!(examples.gaps, [(1, 1)]);
        assert_eq!(examples.select(&[3, 1, 1]).gaps, [(1, 1), (2, 1)]);
    }
    let lost = CLEAN.replace("300", "").replace("1000", "");
    refusal(train(lost, "--missing drop"), &["every row of the class \"1\""]);
}

#[test]
fn a_word_for_a_missing_value_may_be_a_category() {
    let regions = "region,y\nEU,0\nNA,1\nAPAC,0\nNA,1\nEU,0\n";
    assert!(!refusal(train(regions, ""), &[]).contains("--missing"));
    let training = remedied(regions, "", &["line 3"], "--text region");
    assert_eq!(feature(&training.examples, 2), [0.0, 1.0, 0.0, 1.0, 0.0]);
    let new = predict(&training.schema, "region\nNA\n?\n", "--missing drop").unwrap();
    assert_eq!((rows(&new.examples), new.kept), (vec![vec![0.0, 0.0, 1.0]], vec![true, false]));
    assert!(train(regions, "--missing mean").unwrap().notices.concat().contains("--text region"));

    let from_r = "sex,y\nmale,0\nNA,1\nfemale,1\nmale,0\n";
    assert_eq!(remedied(from_r, "", &["--text sex"], "--missing drop").data_rows, [0, 2, 3]);
}

#[test]
fn text_among_numbers_is_offered_as_categories_only_if_they_are_codes() {
    let typo = CLEAN.replace("4.25", "4.2S");
    assert!(!refusal(train(&typo, ""), &[]).contains("--text"));
    let training = remedied(&typo, "", &["line 3", "4.2S"], "--ignore size");
    assert_eq!(feature(&training.examples, 0), [1200.0, 300.0, 2500.0, 1000.0]);

    let rooms = "rooms,y\n1,0\n2,1\n3+,1\n1,0\n2,0\n2,1\n";
    let training = remedied(rooms, "", &["line 4"], "--text rooms");
    assert_eq!(feature(&training.examples, 1), [0.0, 1.0, 0.0, 0.0, 1.0, 1.0]);

    let dotted = "site,y\nnorth,0\nsouth,1\nNorth.,1\nsouth,0\n";
    assert_eq!(
        remedied(dotted, "", &["line 4", "full stop"], "--text site").examples.matrix.features(),
        3
    );

    refusal(train("weight,y\n5 kg,0\n7 kg,1\n5 kg,0\n", ""), &["line 2", "not a number"]);
    let assays = "x,y\n".to_owned() + &"low,0\nlow,1\n".repeat(4) + "0.5,0\n1.5,1\n2.5,1\n";
    refusal(train(assays, ""), &["line 2", "not a number"]);
}

#[test]
fn all_unusable_columns_are_reported_at_once() {
    let row = |n: usize| {
        let ticket = if n == 3 { "PC 17".to_owned() } else { (100 + n).to_string() };
        let (age, deck) =
            (if n == 5 { "" } else { "30" }, if n < 4 { format!("B{n}") } else { String::new() });
        format!("{},Passenger {n},{age},{ticket},{deck},{}\n", n % 2, ["S", "C"][n / 5])
    };
    let text =
        "survived,name,age,ticket,deck,port\n".to_owned() + &String::from_iter((0..10).map(row));
    let words = [
        "4 problems",
        "line 2, column \"name\"",
        "line 7, column \"age\"",
        "line 5, column \"ticket\"",
    ];
    let remedy = "--ignore name --ignore ticket --ignore deck --missing mean";
    let training = remedied(&text, "--label survived", &words, remedy);
    let names = (0..3).map(|feature| training.schema.features.name(feature));
    assert_eq!(Vec::from_iter(names), ["age", "port=C", "port=S"]);
    refusal(train(&text, "--label name"), &["measurement or an ID", "--ignore ticket"]);
}

#[test]
fn a_column_is_named_without_doubt() {
    refusal(train(CLEAN, "--label pirce"), &["Did you mean \"price\""]);
    refusal(train(CLEAN, "--label colour"), &["They are \"size\", \"price\" and \"y\""]);
    let twins = "x,x,y\n1,a,0\n2,b,1\n3,c,0\n";
    refusal(train(twins, "--ignore x"), &["columns 1 and 2"]);
    assert_eq!(
        feature(&remedied(twins, "", &["unique ID"], "--ignore 2").examples, 0),
        [1.0, 2.0, 3.0]
    );
}

#[test]
fn weights_are_no_feature_and_are_checked_by_line() {
    let text = "x,y,w\n1,a,2\n2,b,0\n?,b,5\n4,b,0.5\n";
    let training = train(text, "--weight w --missing drop").unwrap();
    assert_eq!(training.examples.weights, Some(vec![2.0, 0.0, 0.5]));
    assert_eq!(rows(&training.examples), [[1.0], [2.0], [4.0]]);
    assert_eq!(training.examples.select(&[2, 0]).weights, Some(vec![0.5, 2.0]));
    for (weight, cause) in [
        ("-1", "negative"),
        ("", "missing"),
        ("NA", "missing"),
        ("heavy", "number"),
        ("inf", "finite"),
    ] {
        let text = text.replace("0.5", weight);
        refusal(train(text, "--weight 3 --missing mean"), &["line 5, column \"w\"", cause]);
    }
    refusal(train(text, "--weight y --label y"), &["same column"]);
    for other in ["x,y\n7,b\n", "w,y,x\n-1,b,7\n", "7,b,1\n", "7,b\n"] {
        let examples = test(&training.schema, other, "").unwrap().examples;
        assert_eq!((rows(&examples), examples.classes), (vec![vec![7.0]], vec![1]));
    }
}

#[test]
fn groups_are_numbered_and_are_no_feature() {
    let text = "x,y,patient_id\n1,a,17\n?,b,5\n3,b,9\n4,a,17\n";
    let training = train(text, "--group patient_id --missing drop").unwrap();
    assert_eq!(training.groups, Some(vec![0, 1, 0]));
    assert_eq!(rows(&training.examples), [[1.0], [3.0], [4.0]]);
    assert_eq!(test(&training.schema, "x,y\n7,b\n", "").unwrap().groups, None);
    for other in ["patient_id,x,y\nb,7,b\na,8,a\nb,9,a\n", "7,b,2\n8,a,1\n9,a,2\n"] {
        assert_eq!(test(&training.schema, other, "").unwrap().groups, Some(vec![0, 1, 0]));
    }
    let indexed = train(",x,y\nann,1,a\nbob,2,b\nann,3,b\n", "--group 1").unwrap();
    assert_eq!(indexed.groups, Some(vec![0, 1, 0]));

    let notices = train(text, "--label y --missing drop").unwrap().notices;
    assert!(notices.concat().contains("--group patient_id"));
    refusal(
        train(text.replace('9', ""), "--group 3 --missing mean"),
        &["line 4", "group is missing"],
    );
    refusal(train(text, "--group y --label y"), &["same column"]);
    refusal(train("1 1:2\n-1 1:3\n", "--group 1"), &["LIBSVM", "--group"]);
}

#[test]
fn thousands_beside_small_whole_numbers_are_asked_about() {
    for separator in ["\t", ",", " "] {
        for column in
            [["17.600", "700", "9.000"], ["17.612", "700", "9.001"], ["1.250", "7", "9.001"]]
        {
            let row = |(row, debt)| format!("{debt}{separator}0.5{separator}{}\n", row % 2);
            let text = String::from_iter(column.into_iter().enumerate().map(row));
            refusal(train(&text, ""), &["line 1", column[0], "whole numbers", "--decimal comma"]);
            let as_written = column.map(|debt| debt.parse::<f64>().unwrap());
            assert_eq!(feature(&train(&text, "--decimal point").unwrap().examples, 0), as_written);
        }
    }
    let debts = remedied("debt\ty\n17.600\t1\n700\t0\n9.000\t1\n", "", &[], "--decimal comma");
    assert_eq!(feature(&debts.examples, 0), [17_600.0, 700.0, 9000.0]);
    let later = predict(&debts.schema, "debt\n9.000\n", "").unwrap();
    assert_eq!(rows(&later.examples), [[9000.0]]);
    // Three decimals throughout, a bare zero, and a number that proves the point raise no doubt.
    for column in [["9.000", "700.000"], ["9.000", "0"], ["9.000\t0\n0.5", "700"]] {
        let training = train(format!("x\ty\n{}\t0\n{}\t1\n", column[0], column[1]), "").unwrap();
        assert_eq!(feature(&training.examples, 0)[0], 9.0);
    }
}

#[test]
fn a_column_that_is_blank_only_at_the_top_is_a_feature() {
    let top = String::from_iter((0..300).map(|row| format!("{row}.5,,{}\n", row % 2)));
    let examples = train(top + "1.5,7,1\n", "--missing mean").unwrap().examples;
    assert_eq!((rows(&examples)[300].clone(), examples.gaps.len()), (vec![1.5, 7.0], 300));
}
