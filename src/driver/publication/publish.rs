//! Publications: tags of accepted sets, `correx/<name>/v<N>`, which never move.

use anyhow::Result;

use super::build::{accepted_set, is_published};
use super::proof::Prover;
use crate::format::Event;
use crate::git::Repo;
use crate::run::store::{Lock, Publication, Writer, find_publication, publication_source_ref};
use crate::util::error::advise;
use crate::util::text::is_plain_name;

fn newest(repo: &Repo, name: &str) -> Result<u32> {
    let prefix = format!("refs/tags/correx/{name}/v");
    let tags = repo.refs(&format!("{prefix}*"))?;
    Ok(tags.iter().filter_map(|tag| tag.strip_prefix(&prefix)?.parse().ok()).max().unwrap_or(0))
}

/// Tags an accepted run. Publishing the same set again returns the tag that it already has.
pub fn publish(
    writer: &mut Writer<'_>,
    name: &str,
    with_history: bool,
    may_sign: bool,
) -> Result<Publication> {
    if !is_plain_name(name) {
        let help = "use up to 100 letters, digits, `-`, `_` and `.`";
        return Err(advise(format!("`{name}` cannot name a publication"), help));
    }
    let repo = writer.repo;
    let set = accepted_set(writer, name)?;
    // A release with weaker checks may have accepted a text that `check` would now fail.
    let proof = Prover { home: Some(repo), source: None, revision: None }.prove_accepted(writer, &set)?;
    if let Some(fault) = proof.findings.iter().find(|finding| finding.blocks()) {
        let help = format!("`git correx reopen {} -m FINDING` has its author mend it", writer.id);
        return Err(advise(format!("this set would fail `check`: {fault}"), help));
    }
    let files = set.files.into_iter().map(|(path, bytes)| Ok((path, Some(repo.store(bytes)?))));
    let tree = repo.write_tree(None, &files.collect::<Result<Vec<_>>>()?)?;
    let _lock = Lock::for_publishing(repo)?;
    let source = &writer.spec.source.commit;
    let pin = publication_source_ref(source);
    if repo.contains(source) && repo.target(&pin).is_none() {
        repo.unlock_ref(&pin)?;
        repo.swap(&pin, None, source)?;
    }
    let version = newest(repo, name)?;
    let [signs_commit, signs_tag] = repo.wants_signatures()?.map(|wanted| wanted && may_sign);
    let is_same = |last: &Publication| {
        repo.tree(&last.commit).is_ok_and(|tagged| tagged == tree)
            && repo.parents(&last.commit).is_empty() != with_history
            && (!signs_tag || repo.is_signed(&last.tag))
    };
    let publication = match find_publication(repo, &format!("correx/{name}/v{version}")).filter(is_same) {
        Some(last) => last,
        None => {
            let tag = format!("correx/{name}/v{}", u64::from(version) + 1);
            let message = format!("{tag}\n\nCorrex-Run: {}\nCorrex-Source: {source}\n", writer.id);
            let parent = with_history.then_some(&writer.tip);
            let name = format!("refs/tags/{tag}");
            let write = if signs_commit { Repo::write_signed_commit } else { Repo::write_commit };
            let commit = write(repo, &tree, parent, &message)?;
            repo.unlock_ref(&name)?;
            if signs_tag {
                repo.create_signed_tag(&tag, &commit, &message)?;
            } else {
                anyhow::ensure!(repo.create_tag(&name, &commit, &message)?, "the tag {tag} is taken");
            }
            Publication { tag, commit }
        }
    };
    if writer.state.published.as_ref() != Some(&publication.tag) || !is_published(writer) {
        writer
            .record(Event::Published { tag: publication.tag.clone(), commit: publication.commit.clone() })?;
    }
    Ok(publication)
}
