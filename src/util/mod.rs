//! Small helpers and plain values that every other folder may use.

pub mod credentials;
pub mod error;
pub mod files;
pub mod home;
pub mod id;
pub mod interrupt;
pub mod lines;
pub mod restore;
pub mod secrets;
pub mod text;
pub mod tree;
pub mod user_files;
pub mod yaml;
