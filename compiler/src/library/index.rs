//! Finds the library's items by the starts of their lines, without parsing. That works because the
//! files are formatted by one tool.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::source::SourceText;
use crate::syntax::{self, Function, SyntaxError};
use crate::types::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct File(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Function,
    Class,
    /// An assignment at the top of a file.
    Constant,
}

/// A definition at the top of a file, or directly in a class.
pub struct Item {
    pub kind: ItemKind,
    pub file: File,
    /// The first name that it implements, or else its path in the library.
    pub name: Name,
    decorators: &'static str,
    text: &'static str,
    path: &'static str,
    first_line: u32,
    parsed: OnceLock<Parsed>,
}

type Parsed = (Arc<SourceText>, Result<Arc<Function>, SyntaxError>);

struct FileData {
    /// Such as `library.arrays.creation`.
    module: String,
    is_package: bool,
    import_statements: Vec<&'static str>,
    /// The qualified name that each imported name stands for.
    imports: OnceLock<FxHashMap<&'static str, String>>,
}

#[derive(Default)]
pub struct Index {
    files: Vec<FileData>,
    items: Vec<Item>,
    /// By every name that an item implements, and by its path.
    by_name: FxHashMap<Name, usize>,
}

/// One statement with its decorators.
struct Chunk {
    first_line: u32,
    decorators: &'static str,
    text: &'static str,
}

/// Splits text into the statements that start at this indentation.
fn chunks(text: &'static str, indent: usize, first_line: u32) -> Vec<Chunk> {
    let mut starts: Vec<(usize, u32)> = Vec::new();
    let (mut offset, mut in_docstring) = (0, false);
    for (line, number) in text.split_inclusive('\n').zip(first_line..) {
        let code = line.trim_start_matches(' ');
        let starts_statement = code.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '@' || c == '"');
        if !in_docstring && line.len() - code.len() == indent && starts_statement {
            starts.push((offset, number));
        }
        in_docstring ^= line.contains('"') && line.matches("\"\"\"").count() % 2 == 1;
        offset += line.len();
    }
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let mut decorators_start = None;
    let mut chunks = Vec::new();
    for (&(start, first_line), end) in starts.iter().zip(ends) {
        if text[start + indent..].starts_with('@') {
            decorators_start.get_or_insert(start);
        } else {
            let decorators = &text[decorators_start.take().unwrap_or(start)..start];
            chunks.push(Chunk { first_line, decorators, text: &text[start..end] });
        }
    }
    chunks
}

fn identifiers(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').filter(|word| !word.is_empty())
}

impl Item {
    pub fn has_decorator(&self, name: &str) -> bool {
        self.decorators
            .lines()
            .any(|line| line.trim_start().strip_prefix('@').and_then(|rest| rest.split('(').next()) == Some(name))
    }

    /// The name of a function at the top of a file, whatever else it implements.
    pub fn path_in_library(&self) -> String {
        let own = identifiers(self.text).nth(1).unwrap_or_default();
        format!("library.{}.{own}", self.path.trim_end_matches(".py").replace('/', "."))
    }

    /// The first line of the docstring.
    pub fn summary(&self) -> &'static str {
        self.text.split("\"\"\"").nth(1).and_then(|docstring| docstring.lines().next()).unwrap_or_default()
    }

    /// The function, or for a constant a function whose locals are the names that it assigns.
    pub fn parsed(&self) -> &(Arc<SourceText>, Result<Arc<Function>, SyntaxError>) {
        self.parsed.get_or_init(|| {
            let source =
                SourceText::new(format!("library/{}", self.path).into(), self.first_line, self.text.into(), true);
            let parse = if self.kind == ItemKind::Function { syntax::parse_function } else { syntax::parse_block };
            (Arc::new(source), parse(self.text))
        })
    }
}

impl Index {
    pub fn new(files: impl Iterator<Item = (&'static str, &'static str)>) -> Self {
        let mut index = Self::default();
        for (path, text) in files {
            let module = format!("library.{}", path.trim_end_matches(".py").replace('/', "."));
            let (is_package, module) = (module.ends_with(".__init__"), module.trim_end_matches(".__init__").to_owned());
            let is_import = |chunk: &Chunk| chunk.text.starts_with("import ") || chunk.text.starts_with("from ");
            let (imports, definitions): (Vec<_>, Vec<_>) = chunks(text, 0, 1).into_iter().partition(is_import);
            definitions.into_iter().for_each(|chunk| index.add(&module, path, chunk));
            let import_statements = imports.iter().map(|chunk| chunk.text).collect();
            index.files.push(FileData { module, is_package, import_statements, imports: OnceLock::new() });
        }
        index
    }

    fn add(&mut self, owner: &str, path: &'static str, chunk: Chunk) {
        let Chunk { first_line, decorators, text } = chunk;
        let heading = text.lines().next().unwrap_or_default();
        let mut words = identifiers(heading);
        let (kind, own_names): (_, Vec<_>) = match (words.next(), heading.split_once('=')) {
            (Some("def"), _) => (ItemKind::Function, words.take(1).collect()),
            (Some("class"), _) => (ItemKind::Class, words.take(1).collect()),
            (_, Some((targets, _))) if !heading.trim_start().starts_with('"') => {
                (ItemKind::Constant, identifiers(targets.split(':').next().unwrap_or_default()).collect())
            }
            _ => return,
        };
        let implemented = decorators.split('"').skip(1).step_by(2).map(Name::from);
        let names: Vec<Name> =
            implemented.chain(own_names.iter().map(|name| format!("{owner}.{name}").into())).collect();
        let Some(name) = names.first().cloned() else { return };
        self.by_name.extend(names.into_iter().map(|name| (name, self.items.len())));
        let file = File(self.files.len());
        self.items.push(Item {
            kind,
            file,
            name: name.clone(),
            decorators,
            text,
            path,
            first_line,
            parsed: OnceLock::new(),
        });
        if kind == ItemKind::Class {
            chunks(text, 4, first_line).into_iter().for_each(|member| self.add(&name, path, member));
        }
    }

    pub fn named(&self, name: &str) -> Option<&Item> {
        self.by_name.get(name).map(|&position| &self.items[position])
    }

    /// The public names, with their items.
    pub fn registered(&self) -> impl Iterator<Item = (&str, &Item)> {
        let is_private = |name: &str| name.starts_with("library.") || name.contains("._");
        self.by_name
            .iter()
            .filter(move |(name, _)| !is_private(name))
            .map(|(name, &position)| (&**name, &self.items[position]))
    }

    /// The qualified name of something that a file defines or imports.
    pub fn resolve(&self, file: File, name: &str) -> Option<String> {
        let data = &self.files[file.0];
        let own = format!("{}.{name}", data.module);
        if self.by_name.contains_key(own.as_str()) {
            return Some(own);
        }
        data.imports.get_or_init(|| data.read_imports()).get(name).cloned()
    }

    /// Whether a qualified name is one of the library's own files.
    pub fn is_module(&self, name: &str) -> bool {
        name == "library.primitives" || self.files.iter().any(|file| file.module == name)
    }

    /// The class and then its bases, depth first.
    pub fn lineage<'a>(&'a self, class: &'a Item) -> Vec<&'a Item> {
        let bases = identifiers(class.text.lines().next().unwrap_or_default()).skip(2);
        let bases = bases.filter_map(|base| self.named(&self.resolve(class.file, base)?));
        std::iter::once(class).chain(bases.flat_map(|base| self.lineage(base))).collect()
    }

    /// The qualified name of a class's own or inherited member.
    pub fn member(&self, class: &Item, name: &str) -> Option<String> {
        let candidates = self.lineage(class).into_iter().map(|owner| format!("{}.{name}", owner.name));
        candidates.into_iter().find(|candidate| self.by_name.contains_key(candidate.as_str()))
    }

    pub fn method_names<'a>(&'a self, class: &'a Item) -> impl Iterator<Item = &'a str> {
        let members =
            |owner: &'a Item| self.by_name.keys().filter_map(|name| name.strip_prefix(&*owner.name)?.strip_prefix('.'));
        self.lineage(class).into_iter().flat_map(members)
    }
}

impl FileData {
    fn read_imports(&self) -> FxHashMap<&'static str, String> {
        let mut imports = FxHashMap::default();
        for statement in &self.import_statements {
            let words: Vec<_> =
                statement.lines().flat_map(|line| identifiers(line.split('#').next().unwrap_or_default())).collect();
            let (prefix, mut rest) = match words.as_slice() {
                ["from", module, "import", rest @ ..] => (format!("{}.", self.absolute(module)), rest),
                [_, rest @ ..] => (String::new(), rest),
                [] => continue,
            };
            while let [name, "as", alias, later @ ..] | [name @ alias, later @ ..] = rest {
                imports.insert(*alias, format!("{prefix}{name}"));
                rest = later;
            }
        }
        imports
    }

    fn absolute(&self, module: &str) -> String {
        let path = module.trim_start_matches('.');
        let Some(levels) = (module.len() - path.len()).checked_sub(1) else { return module.to_owned() };
        let base = self.module.rsplitn(levels + 1 + usize::from(!self.is_package), '.').last().unwrap_or_default();
        if path.is_empty() { base.to_owned() } else { format!("{base}.{path}") }
    }
}
