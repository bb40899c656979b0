//! Labels: the order of the classes, the rest, and what is no class.

use marginlab_io::input::{Classes, Schema};

use crate::{refusal, remedied, test, train};

/// A table with so many rows of each label, in this order.
fn table(labels: &[(&str, usize)]) -> String {
    let labels = labels.iter().flat_map(|&(label, rows)| std::iter::repeat_n(label, rows));
    let rows = labels.enumerate().map(|(row, label)| format!("{row}.5,{label}\n"));
    "x,kind\n".to_owned() + &String::from_iter(rows)
}

#[test]
fn classes_have_one_order_whatever_that_of_the_rows() {
    let cases: &[&[&str]] = &[
        &["-1", "+1"],
        &["2.0", "10.0"],
        &["-", "+"],
        &["ER-", "ER+"],
        &["zero", "yes"],
        &["benign", "Malignant"],
        &["2", "10", "apple", "Pear"],
    ];
    for &names in cases {
        let mut labels = Vec::from_iter(names.iter().map(|&name| (name, 2)));
        for _ in 0..2 {
            let training = train(table(&labels), "").unwrap();
            assert_eq!(training.schema.classes.names(), names);
            assert_eq!(names[training.examples.classes[0] as usize], labels[0].0);
            labels.reverse();
        }
    }
    let classes = Classes::named(["-1", "+1", "Maybe"].map(str::to_owned).to_vec());
    assert_eq!(
        ["1.0", " MAYBE", "2"].map(|label| classes.index_of(label)),
        [Some(1), Some(2), None]
    );
}

#[test]
fn the_rest_is_listed_and_a_test_file_adds_nothing_to_it() {
    let text = table(&[("oak", 3), ("birch", 2), ("pine", 4)]);
    let training = train(&text, "--positive pine").unwrap();
    assert_eq!(training.examples.classes, [0, 0, 0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(training.rest, [("birch".to_owned(), 2), ("oak".to_owned(), 3)]);
    assert_eq!(train(&text, "--negative oak").unwrap().examples.classes[2..4], [0, 1]);
    let pair = train(&text, "--positive oak --negative pine").unwrap();
    assert_eq!((&pair.data_rows[2..4], pair.rest.len()), (&[2, 5][..], 0));
    assert_eq!(test(&pair.schema, &text, "").unwrap().kept[2..6], [true, false, false, true]);

    let two = train(table(&[("oak", 3), ("pine", 4)]), "--positive pine").unwrap();
    for schema in [training.schema, pair.schema, two.schema, train(&text, "").unwrap().schema] {
        let stored: Schema =
            serde_json::from_str(&serde_json::to_string(&schema).unwrap()).unwrap();
        refusal(test(&stored, "x,kind\n1,oak\n2,pime\n", ""), &["line 3", "Spell it \"pine\""]);
    }
}

#[test]
fn a_schema_of_format_1_reads_as_it_did_and_is_written_the_same() {
    let json = r#"{"features":{"layout":"columns","columns":[{"name":"x","position":0,"categories":["'a'","'b'"]}],"label":{"name":"kind","position":1},"width":2,"decimal":null},"classes":{"positive":"'1'","negative":"not '1'","others":"negative"}}"#;
    let schema: Schema = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&schema).unwrap(), json);
    let examples = test(&schema, "x,kind\n'b','1'\n'a',7\n", "").unwrap().examples;
    assert_eq!(
        (crate::rows(&examples), examples.classes),
        (vec![vec![0.0, 1.0], vec![1.0, 0.0]], vec![1, 0])
    );
}

#[test]
fn a_typo_is_refused_with_its_line_unless_it_is_vouched_for() {
    let cases = [
        ("no", "yes", "yse", 1),
        ("no", "yes", "n", 4),
        ("no", "yes", "perhaps", 1),
        ("no", "yes", "1", 2),
        ("benign", "malignant", "malinnent", 2),
        ("ham", "spam", "Kind", 2),
        ("ham", "spam", "Total", 1),
        ("no", "yes", "-", 2),
        ("0", "1", "l", 2),
        ("0", "1", "2", 1),
        ("0", "1", "11", 2),
        ("0", "1", "-999", 5),
        ("0", "1", "0.1", 2),
    ];
    for (first, second, stray, rows) in cases {
        let text = table(&[(first, 100), (second, 100), (stray, rows)]);
        let training = remedied(&text, "", &["line 202", stray], "--text kind");
        assert_eq!(training.schema.classes.names().len(), 3);
    }
    refusal(train(table(&[("no", 5), ("yes", 5), ("yse", 1)]), "--positive yes"), &["line 12"]);
    let pairs = "1 1:1\n-1 1:2\n".repeat(9) + "11 1:3\n";
    assert_eq!(remedied(pairs, "", &["line 19"], "--text label").examples.classes[18], 2);
}

#[test]
fn a_class_that_is_only_rare_is_read() {
    let cases = [
        ("cat", "dog", "ferret", 1),
        ("no", "yes", "maybe", 3),
        ("0", "1", "2", 2),
        ("A", "B", "C", 1),
        ("type_a", "type_b", "type_c", 1),
        ("grade 1", "other", "grade 2", 2),
        ("SI1", "VS2", "I1", 1),
        ("Iran", "Peru", "Iraq", 3),
        ("walking", "other", "talking", 8),
        ("200", "204", "301", 1),
        ("1", "2", "3+", 5),
    ];
    for (first, second, rare, rows) in cases {
        let training = train(table(&[(first, 100), (second, 100), (rare, rows)]), "").unwrap();
        let class = training.schema.classes.index_of(rare).unwrap() as u32;
        assert_eq!(training.examples.classes.iter().filter(|&&other| other == class).count(), rows);
    }
    let letters = Vec::from_iter((1..=26).map(|letter| letter.to_string()));
    let letters = table(&Vec::from_iter(letters.iter().map(|letter| (&letter[..], 5))));
    assert_eq!(train(letters, "").unwrap().schema.classes.names()[25], "26");
    assert_eq!(
        train(table(&[("0", 50), ("1", 50), ("7", 1)]), "--positive 1").unwrap().rest.len(),
        2
    );
}

#[test]
fn measurements_are_not_classes() {
    let columns: [fn(usize) -> String; 5] = [
        |row| format!("{}.99", row % 4),
        |row| (1000 + row).to_string(),
        |row| format!("user-{row}"),
        |row| (18 + row % 40).to_string(),
        |row| (row / 2).to_string(),
    ];
    for column in columns {
        let text =
            String::from_iter((0..200).map(|row| format!("{},{row}.5,{}\n", row % 2, column(row))));
        let text = format!("sold,x,last\n{text}");
        refusal(train(&text, ""), &["line ", "measurement or an ID", "--label"]);
        assert_eq!(train(&text, "--label sold --ignore 3").unwrap().examples.classes[..2], [0, 1]);
    }
    let stars = table(&[("0.5", 9), ("1", 9), ("1.5", 9)]);
    assert_eq!(
        remedied(&stars, "", &[], "--text kind").schema.classes.names(),
        ["0.5", "1", "1.5"]
    );
    assert_eq!(train(&stars, "--positive 1.5").unwrap().rest.len(), 2);

    let reordered = "y,x,visits\n0,1.5,1\n1,2.5,2\n0,3.5,3\n1,4.5,1\n0,5.5,2\n1,6.5,3\n";
    assert_eq!(remedied(reordered, "", &[], "--label y").schema.classes.names(), ["0", "1"]);
    assert_eq!(remedied(reordered, "", &[], "--label visits").schema.classes.names().len(), 3);
}

#[test]
fn a_header_of_numbers_does_not_become_a_row() {
    let spectra = "400.5,401.5,group\n7.5,1.5,sick\n2.5,6.5,well\n8.5,0.5,sick\n1.5,9.5,well\n";
    for flags in ["", "--positive sick"] {
        let training = remedied(spectra, flags, &["line 1", "\"group\""], "--header yes");
        assert_eq!((training.lines, training.rest), (vec![2, 3, 4, 5], vec![]));
    }
    assert_eq!(remedied(spectra, "", &[], "--header no").schema.classes.names().len(), 3);
}

#[test]
fn an_error_value_is_a_missing_label_and_na_may_be_a_class() {
    for error in ["", "#VALUE!", "#NAME?", "#N/A", "Err:502"] {
        let text = table(&[("yes", 2), (error, 1), ("no", 2)]);
        let training = remedied(text, "--positive yes", &["line 4", "missing"], "--missing drop");
        assert_eq!(training.examples.classes, [1, 1, 0, 0]);
    }
    for others in [&[("EU", 2), ("NA", 2)][..], &[("EU", 2), ("NA", 2), ("SA", 2)]] {
        let training = remedied(table(others), "", &["\"NA\""], "--text kind");
        assert_eq!(test(&training.schema, "x,kind\n1,NA\n", "").unwrap().examples.classes, [1]);
    }
}

#[test]
fn a_slip_beside_a_single_class_is_no_second_class() {
    for stray in ["yse", "label"] {
        remedied(table(&[("yes", 50), (stray, 1)]), "", &["line 52", stray], "--text kind");
    }
    for (common, rare) in [("yes", "no"), ("typical", "atypical"), ("0", "1")] {
        assert_eq!(
            train(table(&[(common, 50), (rare, 1)]), "").unwrap().schema.classes.names().len(),
            2
        );
    }
}

#[test]
fn a_dozen_repeated_prices_are_no_classes() {
    let prices = Vec::from_iter((1..=12).map(|step| (100 * step).to_string()));
    refusal(
        train(table(&Vec::from_iter(prices.iter().map(|price| (&price[..], 5)))), ""),
        &["measurement"],
    );
}

#[test]
fn a_few_repeated_prices_are_no_classes() {
    let of = |labels: &[&str]| table(&Vec::from_iter(labels.iter().map(|&label| (label, 9))));
    for prices in [["9.99", "10", "20"], ["$10", "$20", "$35"], ["0%", "100%", "200%"]] {
        let training = remedied(of(&prices), "", &[prices[0], "price", "--label"], "--text kind");
        assert_eq!(training.schema.classes.names(), prices);
    }
    for classes in [&["9.99", "19.99"][..], &["2.00", "3.00", "4.00"], &["10.0", "20.0", "30.0"]] {
        assert_eq!(train(of(classes), "").unwrap().schema.classes.names(), classes);
    }
}

#[test]
fn a_first_row_that_alone_counts_from_zero_may_be_a_header() {
    let rows =
        String::from_iter((0..12).map(|row| format!("{},{},{}\n", row + 3, row + 4, row % 3)));
    let training = remedied(format!("0,1,2\n{rows}"), "", &["line 1", "header"], "--header yes");
    assert_eq!(training.examples.classes.len(), 12);
}

#[test]
fn many_rare_classes_show_that_none_is_a_slip() {
    let hands = [("0", 500), ("1", 420), ("2", 48), ("3", 21), ("4", 4), ("5", 2), ("9", 1)];
    let lands = [("Iran", 90), ("Peru", 70), ("Iraq", 1), ("Togo", 1)];
    let statuses = ["200", "201", "204", "301", "302", "304", "400", "401", "403", "404", "500"];
    let statuses = statuses.map(|status| (status, if status == "200" { 400 } else { 6 }));
    for labels in [&hands[..], &lands, &statuses] {
        assert_eq!(train(table(labels), "").unwrap().schema.classes.names().len(), labels.len());
    }
}
