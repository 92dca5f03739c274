//! The commands, tested through the real binary on real repositories.

mod agents;
mod check;
mod commonplace;
mod correction;
mod demo;
mod doctor;
mod limits;
mod local_model;
mod manual;
mod models;
mod publish;
mod resume;
mod retries;
mod source;
mod support;
mod tools;
mod workers;
mod workflows;
