//! Markdown as HTML that runs nothing and loads nothing, whoever wrote it.

use pulldown_cmark::{Alignment, CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Tags and comments are shown as they were typed, and an image as a link. Headings start at the third level.
/// `shown` is applied to all text, after entities are decoded.
pub fn from_markdown(markdown: &str, shown: impl Fn(&str) -> String) -> String {
    let options = Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut are_links = Vec::new();
    let events = Parser::new_ext(markdown, options).map(|event| match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Event::Text(shown(&text).into()),
        Event::Code(text) => Event::Code(shown(&text).into()),
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
            are_links.push(is_web_address(&dest_url));
            if is_web_address(&dest_url) {
                Event::Start(Tag::Link { link_type, dest_url, title: CowStr::from(""), id: CowStr::from("") })
            } else {
                Event::Text("".into())
            }
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            if are_links.pop() == Some(true) {
                Event::End(TagEnd::Link)
            } else {
                Event::Text("".into())
            }
        }
        Event::Start(Tag::Heading { level, .. }) => {
            Event::Start(Tag::Heading { level: lowered(level), id: None, classes: Vec::new(), attrs: Vec::new() })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lowered(level))),
        // An alignment would be a `style` attribute, which the page's policy forbids.
        Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

fn is_web_address(address: &str) -> bool {
    address.starts_with("https://") || address.starts_with("http://")
}

fn lowered(level: HeadingLevel) -> HeadingLevel {
    if level <= HeadingLevel::H2 { HeadingLevel::H3 } else { HeadingLevel::H4 }
}
