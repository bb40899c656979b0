//! An experiment's report, in Markdown.

use super::findings::Statement;
use super::{About, Summary};
use crate::figures::Rendered;
use crate::tables::{Name, Tables};
use marginlab_io::text::{self, count, grouped};

/// So many findings make the answer at the top. The rest follow the figures.
const HEADLINES: usize = 3;
const MAX_TABLE_ROWS: usize = 40;

/// Text that Markdown shows as it is, whatever it holds.
pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    let text = text::one_line(text);
    let text = text.trim();
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    for (place, c) in text.char_indices() {
        // Some marks matter only where they could begin a list or a heading.
        let opens_block = (place == 0 && "-+=".contains(c))
            || (place == digits
                && place > 0
                && ".)".contains(c)
                && !text[place + 1..].starts_with(|c: char| c != ' '));
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // Brackets are a link only with a target after them, and reports define none.
            '(' if text[..place].ends_with(']') => escaped += "\\(",
            ':' if text[..place].ends_with(']') => escaped += "\\:",
            _ if opens_block || "\\`*_|#~$".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// The same, for use between the brackets of a link or an image.
pub(super) fn bracketed(text: &str) -> String {
    escaped(text).replace('[', "\\[").replace(']', "\\]")
}

fn table(rows: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| {
        format!("| {} |\n", Vec::from_iter(row.iter().map(|cell| escaped(cell))).join(" | "))
    };
    let body = String::from_iter(rows[1..].iter().take(MAX_TABLE_ROWS).map(line));
    let rest = (rows.len() - 1)
        .checked_sub(MAX_TABLE_ROWS)
        .filter(|&rest| rest > 0)
        .map(|rest| format!("\nAnd {}.\n", count(rest, "more row")));
    format!(
        "{}|{}\n{body}{}",
        line(&rows[0]),
        "---|".repeat(rows[0].len()),
        rest.unwrap_or_default()
    )
}

pub(super) struct Page<'a> {
    pub about: &'a About,
    pub tables: &'a Tables,
    pub statements: &'a [Statement],
    pub figures: &'a [Rendered],
    pub summary: &'a Summary,
}

impl Page<'_> {
    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("# {}", escaped(&self.about.title))];
        blocks.extend(
            self.about.question.iter().map(|question| format!("**{}**", escaped(question))),
        );
        blocks.push(
            Vec::from_iter(
                self.statements
                    .iter()
                    .take(HEADLINES)
                    .map(|statement| escaped(&statement.sentence)),
            )
            .join("\n"),
        );
        blocks.push("## Figures".to_owned());
        blocks.extend(
            self.about
                .description
                .iter()
                .flat_map(|description| description.split("\n\n"))
                .map(escaped),
        );
        for (number, figure) in (1..).zip(self.figures) {
            blocks.extend(
                figure
                    .files
                    .iter()
                    .map(|(name, _)| format!("![{}]({name})", bracketed(&figure.title))),
            );
            blocks.push(format!(
                "**Figure {number}.** {}",
                escaped(if figure.caption.is_empty() { &figure.title } else { &figure.caption })
            ));
        }
        blocks.extend(self.details());
        blocks.extend(self.table());
        blocks.extend(self.repeating());
        blocks.join("\n\n").replace("\n\n\n", "\n\n") + "\n"
    }

    /// The findings that are not headlines, and the numbers behind those that name only extremes.
    fn details(&self) -> Vec<String> {
        let mut blocks = Vec::new();
        for (_, statement) in self
            .statements
            .iter()
            .enumerate()
            .filter(|(place, statement)| *place >= HEADLINES || !statement.table.is_empty())
        {
            blocks.push(escaped(&statement.sentence));
            // Past this, the figures show it better.
            blocks
                .extend((2..=17).contains(&statement.table.len()).then(|| table(&statement.table)));
        }
        if !blocks.is_empty() {
            blocks.insert(0, "## Findings in detail".to_owned());
        }
        blocks
    }

    fn table(&self) -> [String; 3] {
        let (rows, pooled) = self.summary.table(self.tables);
        let pooled = if pooled.is_empty() {
            String::new()
        } else {
            format!(
                ", pooled over {}",
                text::list(pooled.iter().map(|axis| self.tables[Name::Runs].label(axis)))
            )
        };
        let method = format!(
            "Each entry is a {} over trials{pooled}. Square brackets hold 95% intervals, here and \
             above.",
            self.summary.statistic.name()
        );
        ["## Table".to_owned(), method, table(&rows)]
    }

    fn repeating(&self) -> [String; 3] {
        let About { version, cpu, threads, command, .. } = self.about;
        let stored = Name::ALL.into_iter().filter(|&name| self.tables[name].rows() > 0);
        let files =
            text::list(stored.map(|name| {
                format!("`{}` ({})", name.file(), count(self.tables[name].rows(), "row"))
            }));
        let made = format!(
            "marginlab {} ran it from seed {} on {}, with {}.",
            escaped(version),
            grouped(self.about.seed),
            escaped(cpu),
            count(threads, "thread")
        );
        [
            "## Repeating it".to_owned(),
            format!("    {}", text::one_line(command)),
            format!(
                "{made} The folder holds {files}, and `experiment.toml` is the experiment as it \
                 was run."
            ),
        ]
    }
}
