//! Measuring, wrapping and shortening text.

use super::fonts::{self, Stretch};
use super::shaping;
use super::theme::{Colour, INK, SMALLEST_SIZE};
use marginlab_io::text;

/// No label is worth more characters than this, and measuring takes time.
const LONGEST_TEXT: usize = 1200;
/// From one line to the next, in units of the size.
const LEADING: f64 = 1.35;
/// How much longer than their mean the lines of a balanced text may be.
const BALANCE_SLACK: f64 = 1.25;
/// A subscript's size, and how far it is lowered, in units of the size.
const SUBSCRIPT: (f64, f64) = (0.75, 0.28);
/// The symbols whose last letter is a subscript.
const SUBSCRIPTED: [&str; 2] = ["w_f", "w_t"];

/// Which point of a text's length stands at its place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    /// The share of the length that comes before it.
    pub fn share(self) -> f64 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

/// How a text is set.
#[derive(Clone, Copy)]
pub(super) struct Type {
    /// In points.
    pub size: f64,
    pub colour: Colour,
    pub anchor: Anchor,
    /// Reading upwards.
    pub turned: bool,
}

/// A part of a line in one font and size.
pub(super) struct Run<'a> {
    pub stretch: Stretch<'a>,
    pub size: f64,
    /// How far it stands below the line.
    pub drop: f64,
}

impl Run<'_> {
    pub fn width(&self) -> f64 {
        self.size * shaping::width(self.stretch)
    }
}

/// The text on one line, with single spaces and nothing that XML forbids.
pub(super) fn plain(text: &str) -> String {
    let text = text::shortened(text, LONGEST_TEXT);
    let is_space = |c: char| {
        c.is_control() || (c.is_whitespace() && c != '\u{a0}') || "\u{fffe}\u{ffff}".contains(c)
    };
    Vec::from_iter(text.split(is_space).filter(|word| !word.is_empty())).join(" ")
}

impl Type {
    pub const fn new(size: f64) -> Self {
        Self { size, colour: INK, anchor: Anchor::Start, turned: false }
    }

    pub const fn centred(self) -> Self {
        Self { anchor: Anchor::Middle, ..self }
    }

    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    pub const fn line_height(self) -> f64 {
        LEADING * self.size
    }

    /// The parts of a line, from left to right.
    pub fn runs(self, line: &str) -> Vec<Run<'_>> {
        let mut runs = Vec::new();
        let mut push = |text, size, drop| {
            let stretches = fonts::stretches(text);
            runs.extend(stretches.into_iter().map(|stretch| Run { stretch, size, drop }));
        };
        let mut done = 0;
        for (place, _) in line.match_indices('w') {
            let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let after = SUBSCRIPTED.iter().find_map(|symbol| line[place..].strip_prefix(symbol));
            if after.is_some_and(|after| !after.starts_with(in_word))
                && !line[..place].ends_with(in_word)
            {
                let size = (SUBSCRIPT.0 * self.size).max(SMALLEST_SIZE);
                push(&line[done..=place], self.size, 0.0);
                push(&line[place + 2..place + 3], size, SUBSCRIPT.1 * self.size);
                done = place + 3;
            }
        }
        push(&line[done..], self.size, 0.0);
        runs
    }

    pub fn width(self, line: &str) -> f64 {
        self.runs(line).iter().map(Run::width).sum()
    }

    /// The text on a line no longer than `width`. If need be its middle is cut out, since names
    /// often differ only at their end.
    pub fn fitted(self, text: &str, width: f64) -> String {
        let text = plain(text);
        if self.width(&text) <= width {
            return text;
        }
        let characters = Vec::from_iter(text.chars());
        let keeping = |kept: usize| {
            let (head, tail) =
                (&characters[..kept - kept / 2], &characters[characters.len() - kept / 2..]);
            String::from_iter(head.iter().chain(&['…']).chain(tail))
        };
        let counts = Vec::from_iter(1..characters.len());
        keeping(counts.partition_point(|&kept| self.width(&keeping(kept)) <= width))
    }

    /// As [`Self::wrapped`], in lines of about equal length, so that no word stands alone.
    pub fn balanced(self, text: &str, width: f64, most_lines: usize) -> Vec<String> {
        let lines = self.wrapped(text, width, most_lines);
        if lines.len() < 2 {
            return lines;
        }
        let even = (BALANCE_SLACK * self.width(&lines.join(" ")) / lines.len() as f64).min(width);
        let balanced = self.wrapped(text, even, lines.len());
        if balanced.join(" ") == lines.join(" ") { balanced } else { lines }
    }

    /// The text in at most so many lines, none longer than `width`.
    pub fn wrapped(self, text: &str, width: f64, most_lines: usize) -> Vec<String> {
        let text = plain(text);
        let (mut lines, mut rest) = (Vec::new(), text.as_str());
        while lines.len() + 1 < most_lines && !rest.is_empty() && self.width(rest) > width {
            let ends = Vec::from_iter(rest.char_indices().skip(1).map(|(place, _)| place));
            let fitting = ends.partition_point(|&end| self.width(&rest[..end]) <= width);
            let Some(&end) = ends[..fitting].last() else { break };
            // A word is broken only where it fills the line alone, as Chinese does.
            let end = rest[..rest.ceil_char_boundary(end + 1)].rfind(' ').unwrap_or(end);
            lines.push(rest[..end].to_owned());
            rest = rest[end..].trim_start();
        }
        if !rest.is_empty() {
            lines.push(self.fitted(rest, width));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_every_letter_and_no_line_is_too_long() {
        let font = Type::new(8.0);
        for text in ["the share of the bound that PLA uses", "soft_svm(c=0.01,tolerance=1e-6)"] {
            let lines = font.wrapped(text, 50.0, usize::MAX);
            assert!(lines.len() > 2 && lines.iter().all(|line| font.width(line) <= 50.0));
            assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }

    #[test]
    fn only_the_symbols_have_subscripts() {
        let parts = |line| {
            Vec::from_iter(Type::new(10.0).runs(line).into_iter().map(|run| run.stretch.text))
        };
        assert_eq!(parts("w_f·w_t"), ["w", "f", "·w", "t"]);
        assert_eq!(parts("flow_t w_total"), ["flow_t w_total"]);
    }
}
