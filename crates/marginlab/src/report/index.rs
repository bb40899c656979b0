//! The front pages of a results folder: every headline in Markdown, and all of it as one web page.

use std::fs;
use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::markdown::bracketed;
use super::{EXPERIMENT, README, experiment_folders, signed};
use crate::experiment::Experiment;
use crate::output::Folder;

const IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const INTRODUCTION: &str = "Every number and verdict is computed from the stored tables. Square \
                            brackets hold 95% intervals.";

/// An experiment's stored report.
struct Entry {
    folder: std::path::PathBuf,
    name: String,
    readme: String,
    title: String,
    position: i64,
    markdown: String,
}

/// Writes the front pages from the reports in `root`.
pub(crate) fn index(root: &Folder) -> Result<()> {
    let mut entries =
        Vec::from_iter(experiment_folders(&root.0)?.into_iter().filter_map(|folder| {
            let experiment = Experiment::load(&folder.join(EXPERIMENT)).ok()?;
            let readme = Folder(folder.clone()).free_name(README);
            let markdown =
                fs::read_to_string(folder.join(&readme)).ok()?.split_once("-->\n")?.1.to_owned();
            let name = folder.file_name()?.to_string_lossy().into_owned();
            let title =
                if experiment.title == experiment.name { name.clone() } else { experiment.title };
            Some(Entry {
                folder,
                name,
                readme,
                title,
                position: experiment.position.unwrap_or(i64::MAX),
                markdown,
            })
        }));
    entries.sort_by_key(|entry| entry.position);

    let name = root.free_name(README);
    let headlines = String::from_iter(entries.iter().map(Entry::headline));
    root.write(
        &name,
        signed(&name, &format!("# Results\n\n{INTRODUCTION}\n{headlines}")).as_bytes(),
    )?;

    let mut contents = String::new();
    for (number, entry) in (1..).zip(&entries) {
        contents += &format!("<li><a href=\"#report-{number}\">");
        pulldown_cmark_escape::escape_html(&mut contents, &entry.title)?;
        contents += "</a></li>\n";
    }
    let reports = String::from_iter((1..).zip(&entries).map(|(number, entry)| {
        format!("<section id=\"report-{number}\">\n{}</section>\n", entry.html())
    }));
    let name = root.free_name("index.html");
    let body = format!(
        "<h1>Results</h1>\n<p>{INTRODUCTION}</p>\n<nav><ol>\n{contents}</ol></nav>\n{reports}"
    );
    let page = format!(
        "<!doctype html>\n{}",
        signed(&name, &format!("{}{body}</main>\n</html>\n", include_str!("head.html")))
    );
    root.write(&name, page.as_bytes())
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
    fn html(&self) -> String {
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
