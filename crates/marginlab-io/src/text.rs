//! Numbers and names, worded for people.

use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

/// `value` to so many significant digits: plain near 1, otherwise as m × 10ⁿ.
pub fn rounded(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    let scientific = format!("{:.*e}", digits - 1, value.abs());
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let (size, exponent): (f64, i32) =
        (scientific.parse().unwrap_or(0.0), exponent.parse().unwrap_or(0));
    let sign = if value < 0.0 { "−" } else { "" };
    if (-4..9).contains(&exponent) {
        let plain = size.to_string();
        let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
        return format!("{sign}{}{fraction}", grouped(whole));
    }
    match mantissa.parse::<f64>().unwrap_or(1.0) {
        1.0 => format!("{sign}{}", power_of_ten(exponent)),
        mantissa => format!("{sign}{mantissa}×{}", power_of_ten(exponent)),
    }
}

/// 10ⁿ
pub fn power_of_ten(exponent: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    format!("10{}", String::from_iter(exponent.to_string().chars().map(raise)))
}

/// The shortest text that reads back as exactly `value`, with no `.0` after a whole number.
pub fn exact(value: f64) -> String {
    zmij::Buffer::new().format(value).trim_end_matches(".0").to_owned()
}

/// A whole number with commas between the thousands.
pub fn grouped(whole: impl Display) -> String {
    let digits = whole.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// "1 row", "2,000 rows".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A user's text in quotes, cut short, with control characters made visible.
pub fn quoted(text: &str) -> String {
    format!("{:?}", shortened(text, 40))
}

/// At most `length` characters, ending in … if some were cut.
pub fn shortened(text: &str, length: usize) -> String {
    match text.chars().nth(length) {
        Some(_) => text.chars().take(length - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// The text on one line, with a space for each control character.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The text with its first letter in upper case, unless that is a symbol such as ρ or w_t.
pub fn capitalised(text: &str) -> String {
    let mut text = text.to_owned();
    let is_symbol = text.get(1..2) == Some("_");
    if let Some(first) = text.get_mut(..1).filter(|_| !is_symbol) {
        first.make_ascii_uppercase();
    }
    text
}

/// "a, b and c". Past eight, the rest are counted.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::from_iter(items.by_ref().take(8).map(|item| item.to_string()));
    shown.extend(
        Some(items.count()).filter(|&rest| rest > 0).map(|rest| format!("{} more", grouped(rest))),
    );
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

/// The candidate that `wrong` was meant to be, if one is close: a slip of the keys away, the same
/// with a word more or less, or spelled out in full.
///
/// ```
/// use marginlab_io::text::nearest;
///
/// assert_eq!(nearest("noise_rate", ["noise_kind", "noise"]), Some("noise"));
/// assert_eq!(nearest("perceptron", ["pla", "pocket"]), None);
/// ```
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| shortened(name, 100).to_lowercase().replace(['-', ' '], "_");
    let has_words_of = |long: &str, short: &str| {
        short.split('_').all(|word| long.split('_').any(|other| other == word))
    };
    let wrong = plain(wrong);
    let distance = |candidate: &'a str| {
        let name = plain(candidate);
        let edits = strsim::osa_distance(&wrong, &name);
        let is_slip = edits <= (wrong.chars().count().max(name.chars().count()) / 3).min(2);
        let is_close = is_slip
            || has_words_of(&wrong, &name)
            || has_words_of(&name, &wrong)
            || (wrong.len() >= 3 && name.starts_with(&wrong));
        is_close.then_some(((!is_slip, edits), candidate))
    };
    candidates.into_iter().filter_map(distance).min_by_key(|found| found.0).map(|found| found.1)
}

/// Rows of cells, padded so that their columns line up.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max()
    };
    let widths: Vec<usize> = (0..columns).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| one_line(cell) + &" ".repeat(width + 2 - cell.width()));
        format!("{}\n", String::from_iter(cells).trim_end())
    };
    rows.iter().map(line).collect()
}
