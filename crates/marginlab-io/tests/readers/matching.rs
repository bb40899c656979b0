//! Test files and files to predict: no column may slip into another's place.

use crate::{predict, refusal, rows, test, train};

const LABEL_LAST: &str = "1.5,20,3.5,0\n2.5,22,4.5,0\n6.5,21,0.5,1\n7.5,23,1.5,1\n";
const LABEL_FIRST: &str = "0,1.5,20,3.5\n0,2.5,22,4.5\n1,6.5,21,0.5\n1,7.5,23,1.5\n";

#[test]
fn a_blank_cell_is_a_missing_value_and_not_a_column_less() {
    let last = train(LABEL_LAST, "").unwrap().schema;
    let first = train(LABEL_FIRST, "--label first").unwrap().schema;
    let cases =
        [(&last, ",8,9,1", 0), (&last, "7,,9,1", 1), (&last, "7,8,", 2), (&first, "1,7,8,", 2)];
    for (schema, text, gap) in cases {
        refusal(predict(schema, text, ""), &["line 1", "missing"]);
        let examples = predict(schema, text, "--missing mean").unwrap().examples;
        let mut expected = [7.0, 8.0, 9.0];
        expected[gap] = 0.0;
        assert_eq!((rows(&examples), examples.gaps), (vec![expected.to_vec()], vec![(0, gap)]));
    }
    let whole = [
        (&last, "7,8,9"),
        (&last, "7,8,9,"),
        (&last, "7,8,9,?"),
        (&last, "7,,8,9,1,,"),
        (&first, ",7,8,9"),
    ];
    for (schema, text) in whole {
        assert_eq!(rows(&predict(schema, text, "").unwrap().examples), [[7.0, 8.0, 9.0]], "{text}");
    }
}

#[test]
fn columns_without_names_must_fit_in_one_way() {
    let schema = train(LABEL_LAST, "").unwrap().schema;
    refusal(predict(&schema, "1,7,8,9.5\n2,7,8,3.5\n", ""), &["column 4", "labels"]);
    refusal(predict(&schema, "7,8\n", ""), &["2 columns", "had 4"]);
    refusal(test(&schema, "7,8,9\n", ""), &["labels is missing"]);

    let schema = train(LABEL_LAST, "--ignore 1").unwrap().schema;
    for text in ["5,7,8.5", "7,8.5", ",7,8.5,"] {
        assert_eq!(rows(&predict(&schema, text, "").unwrap().examples), [[7.0, 8.5]], "{text}");
    }
    refusal(predict(&schema, "7,8.5,1", ""), &["more than one way", "all 4 columns"]);
    assert_eq!(rows(&test(&schema, "7,8.5,1", "").unwrap().examples), [[7.0, 8.5]]);
}

#[test]
fn columns_with_names_are_found_in_any_order() {
    let schema = train("a,B,b,label\n1,2,3,x\n4,5,6,y\n", "").unwrap().schema;
    let found = predict(&schema, "extra,b,A,B\nq,3,1,2\n", "").unwrap();
    assert_eq!(rows(&found.examples), [[1.0, 2.0, 3.0]]);
    refusal(predict(&schema, "label,c\nx,1\n", ""), &["no column \"a\", \"B\" and \"b\""]);
    refusal(predict(&schema, "a,a,B,b\n1,9,2,3\n", ""), &["2 columns are named \"a\""]);

    let joined = "0,0,1\n1,0.5,2.5\n0,1.5,0.25\n";
    let schema = train(joined, "--label first --header yes").unwrap().schema;
    assert_eq!(rows(&test(&schema, joined, "").unwrap().examples), [[0.5, 2.5], [1.5, 0.25]]);
    let schema = train("400.5,401.5,label\n1,2,x\n3,4,y\n", "").unwrap().schema;
    assert_eq!(rows(&predict(&schema, "401.5,400.5\n6,5\n", "").unwrap().examples), [[5.0, 6.0]]);
}

#[test]
fn what_an_index_means_is_settled_or_asked() {
    let table = train(LABEL_LAST, "").unwrap().schema;
    let row = |schema, text, flags| rows(&predict(schema, text, flags).unwrap().examples).remove(0);
    refusal(predict(&table, "1 1:7 2:8\n", ""), &["--index-base 0", "--index-base 1"]);
    assert_eq!(row(&table, "1 1:7 2:8\n", "--index-base 0"), [0.0, 7.0, 8.0]);
    assert_eq!(row(&table, "1 1:7 2:8\n", "--index-base 1"), [7.0, 8.0, 0.0]);
    assert_eq!(row(&table, "1 0:7 2:8\n", ""), [7.0, 0.0, 8.0]);
    assert_eq!(row(&table, "1 1:7 3:8\n", ""), [7.0, 0.0, 8.0]);

    let from_zero = train("1 0:1 1:2\n-1 0:1 1:-2\n", "").unwrap().schema;
    assert_eq!(row(&from_zero, "-1 1:-2 9:5\n", ""), [0.0, -2.0]);
    let from_one = "1 1:1 2:2\n-1 1:1 2:-2\n";
    let schema = train(from_one, "").unwrap().schema;
    refusal(predict(&schema, "1 0:7 1:8\n", ""), &["index 0", "--index-base 1"]);
    assert_eq!(row(&schema, "1 0:7 1:8\n", "--index-base 1"), [8.0, 0.0]);
    assert_eq!(row(&schema, "label,p,q\n1,7,8\n", ""), [7.0, 8.0]);
    assert_eq!(rows(&train(from_one, "--index-base 0").unwrap().examples)[0], [0.0, 1.0, 2.0]);
    refusal(train(from_one, "--index-base 2"), &["0 or 1"]);
}
