//! Collects what the passes have to say about loops, for the user's lines.

use crate::source::{Site, Sites};
use crate::{Diagnostic, Remark};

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
        let mut located: Vec<_> =
            self.notes.into_iter().filter_map(|(site, text)| Some((sites.user_location(site)?, text))).collect();
        located.sort_by(|(a, _), (b, _)| (&a.filename, a.line, a.column).cmp(&(&b.filename, b.line, b.column)));
        let merge = |group: &[(crate::Location, String)]| {
            let mut texts: Vec<&str> = Vec::new();
            for (_, text) in group {
                if !texts.contains(&text.as_str()) {
                    texts.push(text);
                }
            }
            Remark { location: group[0].0.clone(), text: texts.join("; ") }
        };
        located.chunk_by(|(a, _), (b, _)| (&a.filename, a.line) == (&b.filename, b.line)).map(merge).collect()
    }
}
