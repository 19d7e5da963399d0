//! Places in source text, and the chains of inlined calls that lead to them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Location;
use crate::types::Name;

/// The text of one function or one entry of the library.
#[derive(Debug)]
pub struct SourceText {
    pub filename: Name,
    pub text: Name,
    pub is_library: bool,
    first_line: u32,
    line_starts: Vec<u32>,
}

/// Byte offsets into a [`SourceText`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A span together with the calls that were inlined to reach it. The default is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(u32);

/// One inlined call, or the start of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(u32);

struct ScopeData {
    source: Arc<SourceText>,
    function: Name,
    caller: Site,
    is_wrapper: bool,
}

#[derive(Default)]
pub struct Sites {
    scopes: Vec<ScopeData>,
    sites: Vec<(Scope, Span)>,
    interned: FxHashMap<(Scope, Span), Site>,
    written_loops: FxHashSet<Site>,
}

impl SourceText {
    pub fn new(filename: Name, first_line: u32, text: Name, is_library: bool) -> Self {
        let breaks = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { filename, text, is_library, first_line, line_starts }
    }

    fn line_index(&self, span: Span) -> usize {
        self.line_starts.partition_point(|&start| start <= span.start) - 1
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The line and the column in characters of a byte offset, both from 1.
    fn position(&self, offset: u32) -> (u32, u32) {
        let index = self.line_index(Span { start: offset, end: offset });
        let before = self.snippet(Span { start: self.line_starts[index], end: offset });
        (self.first_line + index as u32, before.chars().count() as u32 + 1)
    }

    /// The part of the span that is on its first line.
    pub fn locate(&self, function: &Name, span: Span) -> Location {
        let index = self.line_index(span);
        let line_start = self.line_starts[index] as usize;
        let line = self.text[line_start..].lines().next().unwrap_or_default();
        let column_of = |offset: u32| {
            line.char_indices().take_while(|(position, _)| line_start + position < offset as usize).count() as u32
        };
        let column = column_of(span.start);
        Location {
            filename: self.filename.clone(),
            function: function.clone(),
            line: self.first_line + index as u32,
            column: column + 1,
            width: column_of(span.end).saturating_sub(column).max(1),
            line_text: line.to_owned(),
        }
    }
}

impl Sites {
    pub fn enter(&mut self, source: Arc<SourceText>, function: Name, caller: Site) -> Scope {
        self.scopes.push(ScopeData { source, function, caller, is_wrapper: false });
        Scope(self.scopes.len() as u32 - 1)
    }

    /// Marks the code around a kernel, which stands for the user's only where there is no other.
    pub fn mark_as_wrapper(&mut self, scope: Scope) {
        self.scopes[scope.0 as usize].is_wrapper = true;
    }

    /// Marks the loop that repeats the body of a user's `for` or `while`. Its own code is often the library's.
    pub fn mark_as_written_loop(&mut self, site: Site) {
        if self.user_frames(site).next().is_some_and(|(scope, _)| !scope.is_wrapper) {
            self.written_loops.insert(site);
        }
    }

    pub fn is_written_loop(&self, site: Site) -> bool {
        self.written_loops.contains(&site)
    }

    pub fn site(&mut self, scope: Scope, span: Span) -> Site {
        *self.interned.entry((scope, span)).or_insert_with(|| {
            self.sites.push((scope, span));
            Site(self.sites.len() as u32)
        })
    }

    /// The frames of a site, innermost first.
    fn frames(&self, site: Site) -> impl Iterator<Item = (&ScopeData, Span)> {
        let frame = |site: Site| {
            let (scope, span) = self.sites[site.0.checked_sub(1)? as usize];
            Some((&self.scopes[scope.0 as usize], span))
        };
        std::iter::successors(frame(site), move |(scope, _)| frame(scope.caller))
    }

    fn user_frames(&self, site: Site) -> impl Iterator<Item = (&ScopeData, Span)> {
        let frames = self.frames(site).filter(|(scope, _)| !scope.source.is_library).enumerate();
        frames.filter(|(depth, (scope, _))| *depth == 0 || !scope.is_wrapper).map(|(_, frame)| frame)
    }

    /// The user's frames, outermost first.
    pub fn trace(&self, site: Site) -> Vec<Location> {
        let mut trace: Vec<_> =
            self.user_frames(site).map(|(scope, span)| scope.source.locate(&scope.function, span)).collect();
        trace.reverse();
        trace
    }

    /// The innermost of the user's frames.
    pub fn user_location(&self, site: Site) -> Option<Location> {
        self.user_frames(site).next().map(|(scope, span)| scope.source.locate(&scope.function, span))
    }

    pub fn user_line(&self, site: Site) -> Option<u32> {
        let (scope, span) = self.user_frames(site).next()?;
        Some(scope.source.first_line + scope.source.line_index(span) as u32)
    }

    pub fn user_file(&self, site: Site) -> Option<&Name> {
        self.user_frames(site).next().map(|(scope, _)| &scope.source.filename)
    }

    /// The start and end of the innermost of the user's frames.
    pub fn user_extent(&self, site: Site) -> Option<[(u32, u32); 2]> {
        let (scope, span) = self.user_frames(site).next()?;
        Some([span.start, span.end].map(|offset| scope.source.position(offset)))
    }

    /// The user's text at a site, for quoting in a message, if it is short.
    pub fn user_text(&self, site: Site) -> Option<&str> {
        let (scope, span) = self.user_frames(site).next()?;
        Some(scope.source.snippet(span)).filter(|text| text.len() <= 60 && !text.contains('\n'))
    }

    /// Whether the user's code is waiting there for an operation on a container to end.
    pub fn is_within_container(&self, site: Site) -> bool {
        let mut frames = self.frames(site).map(|(scope, _)| scope).take_while(|scope| scope.source.is_library);
        frames.any(|scope| crate::library::works_within_containers(&scope.source.filename, &scope.function))
    }

    /// The function of the library that the user's code has called there.
    pub fn library_entry(&self, site: Site) -> Option<&Name> {
        self.frames(site).take_while(|(scope, _)| scope.source.is_library).last().map(|(scope, _)| &scope.function)
    }

    /// The innermost frame, if it is in the library.
    pub fn library_location(&self, site: Site) -> Option<Location> {
        let (scope, span) = self.frames(site).next().filter(|(scope, _)| scope.source.is_library)?;
        Some(scope.source.locate(&scope.function, span))
    }
}
