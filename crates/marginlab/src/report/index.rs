//! The front pages of a results folder: every headline in Markdown, and all of it as one web page.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::markdown::bracketed;

const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const INTRODUCTION: &str = "The answers are in their authors' words, which no program can check. Under each is \
    the condition that was checked for it, and what the stored tables show. Square brackets hold 95% intervals.";
/// The front pages link to this file where it lies beside them. No sweep writes it.
pub const PLAYGROUND: &str = "playground.html";
const INVITATION: &str = "Try the algorithms yourself in the playground";

/// An experiment's stored report.
pub struct Entry {
    /// Where its files are.
    pub folder: PathBuf,
    /// That folder's name.
    pub name: String,
    /// The name of the page's file.
    pub readme: String,
    /// Its heading.
    pub title: String,
    /// The page.
    pub markdown: String,
}

/// The opening and the first figure of each report, in Markdown.
pub fn front_page(entries: &[Entry], has_playground: bool) -> String {
    let headlines = String::from_iter(entries.iter().map(Entry::headline));
    let link = has_playground.then(|| format!("\n[{INVITATION}]({PLAYGROUND}).\n"));
    format!("# Results\n\n{INTRODUCTION}\n{}{headlines}", link.unwrap_or_default())
}

/// The reports with their figures inside them, as a page of HTML without its doctype.
pub fn web_page(entries: &[Entry], has_playground: bool) -> Result<String> {
    let mut contents = String::new();
    for (number, entry) in (1..).zip(entries) {
        contents += &format!("<li><a href=\"#report-{number}\">");
        pulldown_cmark_escape::escape_html(&mut contents, &entry.title)?;
        contents += "</a></li>\n";
    }
    let reports = String::from_iter((1..).zip(entries).map(|(number, entry)| {
        format!("<section id=\"report-{number}\">\n{}</section>\n", entry.html())
    }));
    let link =
        has_playground.then(|| format!("<p><a href=\"{PLAYGROUND}\">{INVITATION}</a>.</p>\n"));
    let body = format!(
        "<h1>Results</h1>\n<p>{INTRODUCTION}</p>\n{}<nav><ol>\n{contents}</ol></nav>\n{reports}",
        link.unwrap_or_default()
    );
    Ok(format!("{}{body}</main>\n</html>\n", include_str!("head.html")))
}

impl Entry {
    /// The report's opening and its first figure.
    fn headline(&self) -> String {
        let (opening, rest) = self.markdown.split_once("\n## ").unwrap_or((&self.markdown, ""));
        let answer = opening.split_once('\n').map_or("", |(_, answer)| answer.trim());
        let folder = utf8_percent_encode(&self.name, IN_A_PATH);
        let figure = rest
            .lines()
            .find(|line| line.starts_with("!["))
            .and_then(|line| line.rsplit_once("]("));
        let figure = figure.map(|(title, file)| format!("\n{title}]({folder}/{file}\n"));
        format!(
            "\n## [{}]({folder}/{})\n\n{answer}\n{}",
            bracketed(&self.title),
            self.readme,
            figure.unwrap_or_default()
        )
    }

    /// The report one heading level down, with its figures inside it.
    pub fn html(&self) -> String {
        let lower =
            |level: HeadingLevel| HeadingLevel::try_from(level as usize + 1).unwrap_or(level);
        let events =
            Parser::new_ext(&self.markdown, Options::ENABLE_TABLES).map(|event| match event {
                Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                    Event::Start(Tag::Heading { level: lower(level), id, classes, attrs })
                }
                Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
                Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                    Event::Start(Tag::Image {
                        link_type,
                        dest_url: self.embedded(&dest_url).unwrap_or_default().into(),
                        title,
                        id,
                    })
                }
                // The page lies one folder above the report's files.
                Event::Start(Tag::Link { link_type, dest_url, title, id }) => {
                    let folder = utf8_percent_encode(&self.name, IN_A_PATH);
                    let dest_url = format!("{folder}/{dest_url}").into();
                    Event::Start(Tag::Link { link_type, dest_url, title, id })
                }
                Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
                other => other,
            });
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events);
        html
    }

    fn embedded(&self, file: &str) -> Option<String> {
        let file = Path::new(Path::new(file).file_name()?);
        let kind = file.extension()?.to_str()?.replace("svg", "svg+xml");
        Some(format!(
            "data:image/{kind};base64,{}",
            BASE64_STANDARD.encode(fs::read(self.folder.join(file)).ok()?)
        ))
    }
}
