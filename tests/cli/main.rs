//! The commands, tested through the real binary on real repositories.

mod check;
mod commonplace;
mod correction;
mod demo;
mod limits;
mod manual;
mod publish;
mod resume;
mod source;
mod support;
mod workers;
mod workflows;
