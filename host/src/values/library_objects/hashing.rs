//! The hash of a key in a dict or set that is passed in. It must equal that of the library's `containers/hashing.py`.

use kernbox_compiler::layout::TABLE_ENTRIES;
use kernbox_compiler::types::{Class, Constant, Kind, Number, Scalar, Type};
use kernbox_runtime::{Arguments, Table};

use super::containers::{Container, item_types};
use super::text::Text;
use super::words_of;

const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// `words` are those of a key that has just been pushed to the frame.
pub fn table_hash(frame: &Arguments, ty: &Type, words: &[u64]) -> u64 {
    code_of(frame, ty, words).wrapping_mul(GOLDEN) | 1
}

/// The identity that the library's `containers/identity.py` has put into the stored hash of a key that is `np.nan`
/// or another named NaN. Any other key gives a number beyond those.
pub fn nan_identity(stored: u64) -> u64 {
    (stored ^ (f64::NAN.to_bits().wrapping_mul(GOLDEN) | 1)) >> 1
}

fn combined(code: u64, part: u64) -> u64 {
    code.wrapping_mul(GOLDEN).rotate_left(29).wrapping_add(part)
}

fn number_code(scalar: Scalar, word: u64) -> u64 {
    let real = match scalar.number.real() {
        Number::Float64 => f64::from_bits(word),
        Number::Float16 | Number::Float32 => f32::from_bits(word as u32).into(),
        _ => return word,
    };
    match () {
        () if real != real.trunc() => real.to_bits(),
        () if real < 0.0 => real as i64 as u64,
        () => real as u64,
    }
}

fn text_code(units: impl Iterator<Item = u32>) -> u64 {
    units.fold(0, |code: u64, unit| (code ^ u64::from(unit)).wrapping_mul(GOLDEN)).rotate_left(32)
}

fn code_of(frame: &Arguments, ty: &Type, mut words: &[u64]) -> u64 {
    let parts: Vec<&Type> = match ty {
        &Type::Scalar(scalar) if scalar.kind() == Kind::Complex => {
            return combined(number_code(scalar, words[1]), number_code(scalar, words[0]));
        }
        &Type::Scalar(scalar) => return number_code(scalar, words[0]),
        Type::Union(union) => return union.chosen(words).map_or(0, |(member, words)| code_of(frame, member, words)),
        Type::Constant(Constant::Str(text)) => return text_code(text.chars().map(u32::from)),
        Type::Tuple(items) => items.iter().collect(),
        Type::Object(object) => match &object.class {
            Class::Library(class) if let Some(text) = Text::named(class) => {
                let units = text.copied_units(frame, words).chunks_exact(text.unit_size());
                return text_code(
                    units.map(|unit| unit.first_chunk().map_or(unit[0].into(), |&all| u32::from_le_bytes(all))),
                );
            }
            Class::Library(class) if Container::named(class) == Some(Container::FrozenSet) => {
                let size = 8 * (1 + item_types(object).map(Type::word_count).sum::<usize>());
                let bytes = frame.copy(words[0] as usize).1;
                let count = Table::entries(bytes, size).map_or(0, Iterator::count);
                let entries = bytes[TABLE_ENTRIES..].chunks_exact(size).take(count);
                return entries.flat_map(|entry| words_of(&entry[..8])).fold(0, u64::wrapping_add);
            }
            Class::Host(class) if class.has_plain_instances() => {
                // A kernel that has not been given all the fields makes no hash of its own.
                let fields: Option<Vec<_>> = object.key_fields().iter().map(|name| object.field(name)).collect();
                let Some(fields) = fields else { return words[0] };
                return fields
                    .into_iter()
                    .fold(0, |code, (start, ty)| combined(code, code_of(frame, ty, &words[start..])));
            }
            Class::Host(_) if ty.is_kept_instance() => return words[0],
            _ => object.fields.iter().map(|(_, ty)| ty).collect(),
        },
        _ => Vec::new(),
    };
    parts.into_iter().fold(0, |code, part| {
        let own = words.split_off(..part.word_count()).unwrap_or_default();
        combined(code, code_of(frame, part, own))
    })
}
