use anyhow::Result;

use crate::driver::Ticket;
use crate::git::Repo;
use crate::util::home;

/// The repository that holds the runs. In a job's folder it is that job's, and elsewhere the one around
/// the current folder. Outside any repository, it is the one in which runs on transcripts are kept.
pub fn repository() -> Result<Repo> {
    if let Some((_, ticket)) = Ticket::here() {
        return Repo::open(&ticket.repository);
    }
    Repo::discover().or_else(|error| match Repo::is_absent() && home::home_repository().exists() {
        true => Repo::open(&home::home_repository()),
        false => Err(error),
    })
}
