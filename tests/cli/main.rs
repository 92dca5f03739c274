//! The commands, tested through the real binary on real repositories.

mod agents;
mod audit;
mod check;
mod commonplace;
mod correction;
mod decisions;
mod demo;
mod dependents;
mod doctor;
mod hooks;
mod limits;
mod local_model;
mod manual;
mod models;
mod page;
mod publish;
mod references;
mod refresh;
mod resume;
mod retries;
mod review;
mod source;
mod support;
mod tools;
mod workers;
mod workflows;
