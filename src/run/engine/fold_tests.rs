//! Each way in which the fold refuses an event, beside the nearly identical history that it accepts.

mod history;
mod parts;
mod rounds;
mod stages;
