//! Publications: tags of accepted sets, `correx/<name>/v<N>`, which never move.

use anyhow::Result;
use serde::Serialize;

use super::Set;
use crate::engine::{Assignment, Event, Run, Workspace, Writer};
use crate::error::advise;
use crate::git::Repo;
use crate::id::Id;
use crate::text::{commas, is_plain_name};
use crate::workflow::file_of;

#[derive(Serialize)]
pub struct Publication {
    pub tag: String,
    pub commit: Id,
}

/// The publication that `correx/NAME/vN` or `NAME/vN` names.
pub fn find_publication(repo: &Repo, name: &str) -> Option<Publication> {
    let name = name.strip_prefix("refs/tags/").unwrap_or(name);
    let mut tags =
        [name.to_owned(), format!("correx/{name}")].into_iter().filter(|tag| tag.starts_with("correx/"));
    tags.find_map(|tag| Some(Publication { commit: repo.target(&format!("refs/tags/{tag}"))?, tag }))
}

/// Whether a tag that still exists holds the run's current set.
pub fn is_published(run: &Run<'_>) -> bool {
    run.state.published.as_ref().is_some_and(|tag| find_publication(run.repo, tag).is_some())
}

/// What would be gone for good if the run were removed.
pub fn loss_by_removal(run: &Run<'_>) -> Result<Option<String>> {
    let (worktree, workspace) = (run.worktree(), Workspace::new(run));
    let unsaved = worktree.unsaved(&run.tip, worktree.entries())?;
    if !unsaved.is_empty() {
        return Ok(Some(format!("uncommitted edits to {}", commas(unsaved))));
    }
    for job in run.ready_jobs() {
        if workspace.has_draft(&Assignment::new(run, &job)?) {
            return Ok(Some(format!("a draft for {job} that was not handed in")));
        }
    }
    let last_work = run.entries.iter().rfind(|entry| {
        matches!(entry.event, Event::JobAccepted { .. } | Event::Replied { .. } | Event::Imported { .. })
    });
    let tags = run.repo.refs("refs/tags/correx/*")?;
    let is_kept = |work: &Id| {
        tags.iter().filter_map(|tag| run.repo.target(tag)).any(|tag| run.repo.descends(&tag, work))
    };
    let at_risk = last_work.is_some_and(|work| !is_kept(&work.commit)) || !run.edited()?.is_empty();
    Ok(at_risk.then(|| "work that is not published with its history".to_owned()))
}

/// Why a run has no set to give out, if it has none.
pub fn objection(run: &Run<'_>) -> Result<Option<anyhow::Error>> {
    let (id, edited) = (&run.id, run.edited()?);
    let (cause, help) = if !edited.is_empty() {
        let cause = format!("{} changed after the verdict", commas(edited.keys().map(|role| file_of(role))));
        (cause, format!("`git correx resume {id}` has the new version verified"))
    } else if run.state.stopped.is_some() {
        (
            format!("{id} stopped before its set was accepted"),
            format!("`git correx status {id}` shows why, and how to go on"),
        )
    } else if !run.state.is_accepted() {
        (format!("{id} is not accepted yet"), format!("`git correx status {id}` shows what is left"))
    } else {
        return Ok(None);
    };
    Ok(Some(advise(cause, help)))
}

fn newest(repo: &Repo, name: &str) -> Result<u32> {
    let prefix = format!("refs/tags/correx/{name}/v");
    let tags = repo.refs(&format!("{prefix}*"))?;
    Ok(tags.iter().filter_map(|tag| tag.strip_prefix(&prefix)?.parse().ok()).max().unwrap_or(0))
}

/// Tags an accepted run. Publishing the same set again returns the tag that it already has.
pub fn publish(writer: &mut Writer<'_>, name: &str, with_history: bool) -> Result<Publication> {
    if !is_plain_name(name) {
        return Err(advise(
            format!("`{name}` cannot name a publication"),
            "use up to 100 letters, digits, `-`, `_` and `.`",
        ));
    }
    let repo = writer.repo;
    let files =
        Set::of(writer, name)?.0.into_iter().map(|(path, bytes)| Ok((path, Some(repo.store(bytes)?))));
    let tree = repo.write_tree(None, &files.collect::<Result<Vec<_>>>()?)?;
    // The source is kept for as long as the publication may be checked, even once the run is removed.
    let source = &writer.method.source.commit;
    let pin = format!("refs/correx-sources/{source}");
    if repo.contains(source) && repo.target(&pin).is_none() {
        repo.swap(&pin, None, source)?;
    }
    let publication = loop {
        let version = newest(repo, name)?;
        if let Some(last) = find_publication(repo, &format!("correx/{name}/v{version}"))
            && repo.tree(&last.commit)? == tree
            && repo.parent(&last.commit)?.is_some() == with_history
        {
            break last;
        }
        let tag = format!("correx/{name}/v{}", u64::from(version) + 1);
        let message = format!("{tag}\n\nCorrex-Run: {}\nCorrex-Source: {source}\n", writer.id);
        let commit = repo.write_commit(&tree, with_history.then_some(&writer.tip), &message)?;
        if repo.create_tag(&format!("refs/tags/{tag}"), &commit, &message)? {
            break Publication { tag, commit };
        }
        anyhow::ensure!(newest(repo, name)? > version, "the tag {tag} is taken");
    };
    if writer.state.published.as_ref() != Some(&publication.tag) {
        writer.record(
            Event::Published { tag: publication.tag.clone(), commit: publication.commit.clone() },
            Vec::new(),
        )?;
    }
    Ok(publication)
}
