//! Markdown as HTML in which nothing that its author wrote can act or load.

use indexmap::IndexSet;
use planlog_documents::front_matter_len;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, html};

/// Only a link with one of these schemes stays a link.
const SAFE_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

/// Raw HTML is shown as code, and an image or any other kind of link as its text and address.
pub(super) fn to_html(markdown: &str) -> String {
    let (front_matter, markdown) = markdown.split_at(front_matter_len(markdown));
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    // Footnotes go by number. Their own names would become ids and addresses on the page.
    let mut footnotes = IndexSet::new();
    let mut number = |name: &str| footnotes.insert_full(name.to_lowercase()).0 + 1;
    // For each link or image that is open, this has the event that is to end it.
    let mut endings = Vec::new();
    let events = Parser::new_ext(markdown, options).map(|event| match event {
        Event::Start(Tag::HtmlBlock) => Event::Html("<pre>".into()),
        Event::End(TagEnd::HtmlBlock) => Event::Html("</pre>\n".into()),
        Event::Html(raw) => Event::Text(raw),
        Event::InlineHtml(raw) => Event::Code(raw),
        Event::Start(Tag::Link { link_type, ref dest_url, .. })
            if link_type == LinkType::Email
                || SAFE_SCHEMES
                    .iter()
                    .any(|scheme| dest_url.to_lowercase().starts_with(scheme)) =>
        {
            endings.push(Event::End(TagEnd::Link));
            event
        }
        Event::Start(Tag::Link { dest_url, .. }) => {
            let address = if dest_url.starts_with('#') { "" } else { &format!(" ({dest_url})") };
            endings.push(Event::Text(address.to_owned().into()));
            Event::Text("".into())
        }
        Event::Start(Tag::Image { dest_url, .. }) => {
            endings.push(Event::Text(format!(" ({dest_url})]").into()));
            Event::Text("[image: ".into())
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop().unwrap_or(event),
        Event::FootnoteReference(name) => {
            let n = number(&name);
            Event::Html(format!(r#"<button class="footnote-mark" value="{n}">{n}</button>"#).into())
        }
        Event::Start(Tag::FootnoteDefinition(name)) => {
            let n = number(&name);
            Event::Html(format!(r#"<aside class="footnote" data-number="{n}">"#).into())
        }
        Event::End(TagEnd::FootnoteDefinition) => Event::Html("</aside>\n".into()),
        event => event,
    });
    let mut out = String::new();
    html::push_html(&mut out, front_matter_events(front_matter).into_iter().chain(events));
    out
}

/// Front matter as a block of plain text, without the rules around it.
fn front_matter_events(front_matter: &str) -> Vec<Event<'_>> {
    let lines: Vec<_> = front_matter.trim().lines().collect();
    let [_, fields @ .., _] = &lines[..] else { return Vec::new() };
    vec![
        Event::Html(r#"<pre class="front-matter">"#.into()),
        Event::Text(fields.join("\n").into()),
        Event::Html("</pre>\n".into()),
    ]
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn only_plain_links_stay_markup() {
        for (markdown, html) in [
            ("<script>x</script>", "<pre>&lt;script&gt;x&lt;/script&gt;</pre>\n"),
            ("a <b onclick=x>", "<p>a <code>&lt;b onclick=x&gt;</code></p>\n"),
            ("---\r\na: <b>\r\n---\r\n", "<pre class=\"front-matter\">a: &lt;b&gt;</pre>\n"),
            ("[a](JavaScript:x)", "<p>a (JavaScript:x)</p>\n"),
            ("[a](&#106;avascript:x) [b](#c)", "<p>a (javascript:x) b</p>\n"),
            ("<a@e.invalid>", "<p><a href=\"mailto:a@e.invalid\">a@e.invalid</a></p>\n"),
            ("![a](https://e.invalid/i)", "<p>[image: a (https://e.invalid/i)]</p>\n"),
            ("[a](https://e.invalid/\")", "<p><a href=\"https://e.invalid/%22\">a</a></p>\n"),
        ] {
            assert_eq!(to_html(markdown), html);
        }
    }
}
