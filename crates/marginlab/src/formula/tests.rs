use std::f64::consts::PI;

use super::*;

const INFINITY: f64 = f64::INFINITY;

fn of_x(text: &str) -> Formula {
    let x = |name: &str| (name == "x").then(|| Formula::input(name));
    Formula::parse(text).unwrap().resolved(x).unwrap()
}

#[test]
fn operators_bind_as_they_do_on_paper() {
    let cases = [
        ("-x^2", -9.0),
        ("2^x^2", 512.0),
        ("2 ** -x * 4", 0.5),
        ("1e-3 * x - 1E+1", 1e-3 * 3.0 - 10.0),
        ("12 / x / 2", 2.0),
        ("1 - x - - 1", -1.0),
        ("2 * min(x + 1, 7, 5) ^ 2", 32.0),
        (" max (1, x) - 1 ", 2.0),
        ("x + 1 > 2 * 2", 0.0),
        ("(x >= 3) * (x != 4) + (x == 3)", 2.0),
        ("acos(-1) / pi + normal_cdf(0)", 1.5),
        ("exp(-1 / 0) + sqrt(abs(-.25)) * pi", PI / 2.0),
    ];
    for (text, value) in cases {
        assert_eq!(of_x(text).value(|_| 3.0), value, "{text}");
    }
}

#[test]
fn a_null_input_or_an_infinite_value_is_null() {
    for text in ["x > 0", "x != 0", "min(x, 1)", "x ^ 0", "1 ^ x", "0 * x"] {
        assert!(of_x(text).value(|_| f64::NAN).is_nan(), "{text}");
    }
    for text in ["1 / log(x)", "sqrt(-x) < 1", "max(acos(2 * x), 0)", "10 ^ 400"] {
        assert!(of_x(text).value(|_| 1.0).is_nan(), "{text}");
    }
}

#[test]
fn rows_that_repeat_give_what_each_gives_alone() {
    let (formula, xs) =
        (of_x("log(x) + 2 / (x - 1)").tidied(), [f64::NAN, 2.0, 2.0, 1.0, 5.0, 2.0]);
    for (found, x) in formula.values(xs.len(), |_, row| xs[row]).into_iter().zip(xs) {
        let expected = x.ln() + 2.0 / (x - 1.0);
        assert!(found == expected || (found.is_nan() && !expected.is_finite()), "{x}");
    }
}

#[test]
fn mistakes_and_formulas_past_the_limits_are_refused() {
    let (deep, long) = ("(".repeat(33) + "1" + &")".repeat(33), "1+".repeat(500) + "1");
    let cases = [
        ("", "empty"),
        ("1 +", "ends too soon"),
        ("(1 + 2", "ends too soon"),
        ("2 x", "\"x\""),
        ("x = 1", "=="),
        ("0 < x < 1", "multiply"),
        ("lg(x)", "no function \"lg\""),
        ("log(x, 2)", "one argument"),
        ("min(x)", "two or more"),
        (&deep, "32 deep"),
        (&long, "1,000 characters"),
    ];
    for (text, words) in cases {
        let message = Formula::parse(text).unwrap_err();
        assert!(message.contains(words), "{text}: {message}");
    }
    for within in ["-".repeat(999) + "1", "1^".repeat(499) + "1", "1^-".repeat(333) + "1"] {
        assert_eq!(Formula::parse(&within).unwrap().value(|_| 0.0).abs(), 1.0);
    }
}

#[test]
fn a_span_holds_every_value() {
    let cases = [
        ("x / 2", (4.0, INFINITY), (2.0, INFINITY)),
        ("1 / x", (4.0, INFINITY), (0.0, 0.25)),
        ("(x - 5)^2", (4.0, INFINITY), (0.0, INFINITY)),
        ("x > 3", (4.0, INFINITY), (1.0, 1.0)),
        ("x == 9", (4.0, INFINITY), (0.0, 1.0)),
        ("1 / x", (-1.0, 0.0), (-INFINITY, -1.0)),
        ("acos(x)", (-2.0, 2.0), (-INFINITY, INFINITY)),
    ];
    for (text, range, span) in cases {
        assert_eq!(of_x(text).span(|_| range), span, "{text}");
    }
}

#[test]
fn only_binary_rounding_is_tidied() {
    assert_eq!(of_x("x * 0.1").tidied().value(|_| 3.0), 0.3);
    assert_eq!(of_x("1 / x").tidied().value(|_| 3.0), 1.0 / 3.0);
}
