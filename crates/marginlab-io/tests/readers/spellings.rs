//! Which spellings are one value, which are kept apart, and what the user is told.

use marginlab_io::input::{Schema, Training};

use crate::{feature, predict, refusal, remedied, rows, test, train};

/// A table with these values in its first column, twice over, and a label for each.
fn table(values: &[&str]) -> String {
    let row = |(place, value)| format!("{value},{}\n", place % 2);
    "kind,y\n".to_owned() + &String::from_iter(values.iter().enumerate().map(row)).repeat(2)
}

fn categories(training: &Training) -> Vec<String> {
    let features = &training.schema.features;
    (0..features.count()).map(|feature| features.name(feature).replace("kind=", "")).collect()
}

#[test]
fn words_are_merged_whatever_their_case_and_the_user_is_told() {
    let training = train(table(&["Male", "female", "MALE", "Female"]), "").unwrap();
    assert_eq!(categories(&training), ["female", "Male"]);
    assert_eq!(feature(&training.examples, 1)[..4], [1.0, 0.0, 1.0, 0.0]);
    assert!(training.notices.concat().contains(r#""MALE" as "Male" and "Female" as "female""#));
    let later = predict(&training.schema, "kind\nmale\n", "").unwrap();
    assert_eq!(rows(&later.examples), [[0.0, 1.0]]);
    assert!(later.notices.concat().contains(r#""male" as "Male""#));

    for (labels, told) in [
        (["Yes", "no", "yes", "NO"], r#""yes" as "Yes""#),
        (["+1", "0", "1.0", "0"], r#""1.0" as "+1""#),
    ] {
        let training = train(table(&labels), "--label kind").unwrap();
        assert_eq!(training.examples.classes[..4], [1, 0, 1, 0]);
        assert!(training.notices.concat().contains(told));
    }
    assert!(!train(table(&["oak", "elm"]), "").unwrap().notices.concat().contains(" read "));
}

#[test]
fn letter_case_is_asked_about_where_it_may_matter() {
    let cases: [(&[&str], usize); 4] = [
        (&["AA", "Aa", "aa", "Bb"], 2),
        (&["Mg", "mg", "kg"], 2),
        (&["AaBb", "aaBB", "CCDD"], 2),
        (&["Polish", "polish"], 1),
    ];
    for (values, merged) in cases {
        let words = ["line 3", "letter case"];
        let apart = remedied(table(values), "", &words, "--text kind");
        assert_eq!(categories(&apart).len(), values.len());
        refusal(train(table(values), "--label kind"), &["letter case", "--ignore-case"]);
        assert_eq!(categories(&train(table(values), "--ignore-case yes").unwrap()).len(), merged);
    }
}

#[test]
fn text_keeps_every_value_as_typed() {
    let values = ["007", "7", "7.0", "1171777015081834580", "1171777015081834581", "A", "a"];
    let training = train(table(&values), "--text kind").unwrap();
    let stored: Schema = serde_json::from_value(serde_json::json!(training.schema)).unwrap();
    assert!(stored.needs_format_3());
    let later = predict(&stored, table(&values) + "07,0\n", "").unwrap().examples;
    let names = categories(&training);
    for (row, value) in rows(&later).iter().zip(values) {
        assert_eq!(names[row.iter().position(|&cell| cell == 1.0).unwrap()], value);
    }
    assert_eq!(rows(&later)[14], [0.0; 7]);

    let training = train(table(&values), "--label kind --text kind").unwrap();
    let classes = &training.schema.classes;
    let expected = values.map(|value| classes.index_of(value).unwrap() as u32);
    assert_eq!(expected.map(|class| classes.names()[class as usize]), values);
    assert_eq!(training.examples.classes[..7], expected);
    assert_eq!(test(&training.schema, table(&values), "").unwrap().examples.classes[..7], expected);
    refusal(test(&training.schema, "kind,y\n07,1\n", ""), &["\"07\" is none"]);
    assert_eq!(
        train(table(&values), "--label kind --text kind --positive a").unwrap().examples.classes
            [5..7],
        [0, 1]
    );
}

#[test]
fn long_whole_numbers_are_never_merged_in_silence() {
    let ids = ["1171777015081834580", "1171777015081834581"];
    assert_eq!(categories(&remedied(table(&ids), "", &["line 3", ids[1]], "--text kind")), ids);
    assert_eq!(train(table(&ids), "--label kind").unwrap().schema.classes.names(), ids);
    let groups = train(format!("g,x,y\n{0},1,a\n{1},2,b\n{0},3,b\n", ids[0], ids[1]), "--group g");
    assert_eq!(groups.unwrap().groups, Some(vec![0, 1, 0]));
    // Among words, also where the first rows show none.
    let words = "online,0\nshop,1\n".repeat(400);
    let late = table(&ids) + &table(&ids)["kind,y\n".len()..].repeat(60) + &words;
    assert_eq!(categories(&train(late, "").unwrap()), [ids[0], ids[1], "online", "shop"]);

    let times = format!("kind,y\n{},0\n{},1\n1171777999999999999,1\n", ids[0], ids[1]);
    let training = train(times, "").unwrap();
    assert_eq!(feature(&training.examples, 0)[0], 1_171_777_015_081_834_580_i64 as f64);
    assert!(training.notices.concat().contains("round to the same number"));
}

#[test]
fn a_stored_schema_matches_values_as_it_did() {
    let json = r#"{"features":{"layout":"columns","columns":[{"name":"kind","position":0,"categories":["1.1717770150818345e+18","7","AA"]}],"label":{"name":"y","position":1},"width":2,"decimal":null},"classes":{"positive":"1","negative":"0","others":"refused"}}"#;
    let schema: Schema = serde_json::from_str(json).unwrap();
    assert!(!schema.needs_format_3());
    let later = predict(&schema, "kind\n1171777015081834581\n007\naa\nAA.\n", "").unwrap();
    assert_eq!(
        rows(&later.examples),
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]
    );
}

#[test]
fn a_full_stop_after_a_label_makes_no_other_class() {
    let (plain, stopped) =
        ("1,<=50K\n2,>50K\n3,<=50K\n4,>50K\n", "5,>50K.\n6,<=50K.\n7,>50K.\n8,<=50K.\n");
    for flags in ["", "--positive >50K"] {
        let later = test(&train(plain, flags).unwrap().schema, stopped, "").unwrap();
        assert_eq!(later.examples.classes, [1, 0, 1, 0]);
        assert!(later.notices.concat().contains(r#"">50K." as ">50K""#));
        let reversed = test(&train(stopped, flags).unwrap().schema, plain, "").unwrap();
        assert_eq!(reversed.examples.classes, [0, 1, 0, 1]);
        let joined = train([stopped, plain].concat(), flags).unwrap();
        assert_eq!(joined.schema.classes.names(), ["<=50K", ">50K"]);
    }
}
