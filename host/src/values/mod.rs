//! Python values to and from the compiler's types and words.
//!
//! Lists, dicts, text and the other objects of the kernel library enter and leave through
//! [`library_objects`].

mod allowance;
mod arrays;
mod assumptions;
mod classes;
mod composites;
mod constants;
mod decode;
mod dtypes;
mod elements;
mod encode;
mod inference;
mod instances;
mod library_objects;
mod lineage;
mod numbers;
mod stamps;
pub mod type_objects;
mod writer;

pub use allowance::Allowance;
pub use arrays::{exact_bytes, lend, new_array};
pub use assumptions::{Subclasses, check_arrays};
pub use classes::{Category, category_of};
pub use constants::{Objects, constant_of, id_of, library_member, to_object as constant_to_object};
pub use decode::Decoder;
pub use dtypes::{descriptor_of, dtype_of};
pub use encode::{Access, Encoder, MAX_DEPTH, push_number, type_of};
pub use inference::Inference;
pub use instances::{Field, Fields, KeptClass, Passing, own_attribute, require_only_items};
pub use library_objects::{Container, Text, can_be_kept, is_mutable, item_types, key_hash, words_of};
pub use numbers::{NAN_MODULES, is_big_int, is_nan, named_nan, number_of, stored_words, to_object as number_object};
pub use stamps::Stamp;
pub use writer::Writer;
