//! The C interfaces of CPython and NumPy, behind safe functions.

pub mod arrays;
pub mod bit_generators;
pub mod c_function;
pub mod cpython;
pub mod distributions;
pub mod exclusive;
pub mod ownership;
pub mod scalars;
pub mod ufunc;
pub mod vectorcall;
pub mod views;
