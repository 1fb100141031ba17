//! Every link in the manual leads somewhere, and so does every page that the source names.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path, extension));
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files
}

/// The anchors that a forge gives to the page's headings.
fn anchors(page: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
                anchors.push(heading.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

fn relative_links(page: &str) -> Vec<String> {
    let links = Parser::new_ext(page, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    links.filter(|link| !link.contains("://")).collect()
}

fn resolves(link: &str, page: &Path) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    if anchor.is_empty() {
        return target.exists();
    }
    fs::read_to_string(target).is_ok_and(|text| anchors(&text).iter().any(|found| found == anchor))
}

#[test]
fn every_link_and_anchor_resolves() {
    let mut pages = files_under(&project().join("docs"), "md");
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| project().join(name)));
    let (mut seen, mut broken) = (0, Vec::new());
    for page in &pages {
        for link in relative_links(&fs::read_to_string(page).unwrap()) {
            seen += 1;
            if !resolves(&link, page) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(seen > 100 && broken.is_empty(), "of {seen} links, these lead nowhere: {broken:#?}");
}

#[test]
fn a_missing_page_or_anchor_is_noticed() {
    let readme = project().join("README.md");
    assert!(resolves("docs/install.md#corehookspath", &readme));
    for link in ["docs/absent.md", "docs/install.md#absent", "#absent"] {
        assert!(!resolves(link, &readme), "{link}");
    }
}

#[test]
fn every_page_that_the_source_names_exists() {
    let page_name = regex_lite::Regex::new(r"\bdocs/[a-z-]+\.md").unwrap();
    let mut seen = 0;
    for source in ["core/src", "src"].iter().flat_map(|src| files_under(&project().join(src), "rs")) {
        for name in page_name.find_iter(&fs::read_to_string(&source).unwrap()) {
            seen += 1;
            assert!(project().join(name.as_str()).exists(), "{} names {}", source.display(), name.as_str());
        }
    }
    assert!(seen > 0);
}
