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
        let locate = |(site, text): (Site, String)| {
            Some((sites.user_location(site)?, sites.library_location(site).is_some(), text))
        };
        let mut located: Vec<_> = self.notes.into_iter().filter_map(locate).collect();
        located.sort_by(|(a, ..), (b, ..)| (&a.filename, a.line, a.column).cmp(&(&b.filename, b.line, b.column)));
        let merge = |group: &[(Location, bool, String)]| {
            // One operation of the library has many loops, and the user wants to know of the one that matters.
            let is_vectorised = group.iter().any(|(.., text)| text.starts_with("vectorised"));
            let mut texts: Vec<&str> = Vec::new();
            for (_, is_in_library, text) in group {
                let is_aside = *is_in_library && is_vectorised && text.starts_with("not vectorised");
                texts.extend((!is_aside && !texts.contains(&text.as_str())).then_some(text.as_str()));
            }
            Remark { location: group[0].0.clone(), text: texts.join("; ") }
        };
        located.chunk_by(|(a, ..), (b, ..)| (&a.filename, a.line) == (&b.filename, b.line)).map(merge).collect()
    }
}
