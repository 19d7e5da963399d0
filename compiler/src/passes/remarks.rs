//! Collects what the passes have to say about loops, for the user's lines.

use crate::source::{Site, Sites};
use crate::{Diagnostic, Location, Remark};

#[derive(Default)]
pub struct Remarks {
    notes: Vec<(Site, String)>,
    pub warnings: Vec<Diagnostic>,
}

impl Remarks {
    pub fn note(&mut self, site: Site, text: impl Into<String>) {
        self.notes.push((site, text.into()));
    }

    pub fn append(&mut self, other: Self) {
        self.notes.extend(other.notes);
    }

    /// One remark for each line, in the order of the source.
    pub fn finish(self, sites: &Sites) -> Vec<Remark> {
        let locate = |(site, text): (Site, String)| Some((sites.user_location(site)?, site, text));
        let mut located: Vec<_> = self.notes.into_iter().filter_map(locate).collect();
        located.sort_by(|(a, ..), (b, ..)| (&a.filename, a.line, a.column).cmp(&(&b.filename, b.line, b.column)));
        let merge = |group: &[(Location, Site, String)]| {
            let (written, others): (Vec<_>, Vec<_>) =
                group.iter().partition(|(_, site, _)| sites.is_written_loop(*site));
            // One operation on arrays has many loops, and the user wants to know of the one that matters.
            let is_vectorised = others.iter().any(|(.., text)| text.starts_with("vectorised"));
            let is_aside = |site: Site, text: &str| {
                let is_outer = text.starts_with("not vectorised: the loops within");
                is_vectorised
                    && (is_outer || sites.library_location(site).is_some() && text.starts_with("not vectorised"))
            };
            // Beside a loop that the user wrote, what is said of any other must not seem to be about that one.
            let named = |site: Site, text: &String| match sites.user_text(site) {
                _ if written.is_empty() => text.clone(),
                Some(operation) => format!("in `{operation}`: {text}"),
                None => format!("in an operation on this line: {text}"),
            };
            let others = others.iter().filter(|(_, site, text)| !is_aside(*site, text));
            let mut texts: Vec<String> = Vec::new();
            for text in
                written.iter().map(|(.., text)| text.clone()).chain(others.map(|(_, site, text)| named(*site, text)))
            {
                texts.extend((!texts.contains(&text)).then_some(text));
            }
            Remark { location: group[0].0.clone(), text: texts.join("; ") }
        };
        located.chunk_by(|(a, ..), (b, ..)| (&a.filename, a.line) == (&b.filename, b.line)).map(merge).collect()
    }
}
