//! Checks the Markdown of a repository: picks the documents, and gives `reference` its history.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};

use crate::git::{Pending, Repo, retain_unmatched};
use crate::id::Id;
use crate::reference::{Contents, Depth, Forge, Judge, Step, Timeline, is_dated_record};
use crate::report::{Finding, MAX_BYTES};
use crate::{cache, files};

/// Lists paths to leave alone, one pattern a line.
const IGNORE_FILE: &str = ".correxignore";

/// Which state of the repository is checked.
pub enum State {
    WorkingTree,
    Staged,
    Commit(Id),
}

pub struct Survey {
    pub repo: Repo,
    tip: Option<Id>,
    since: Option<Id>,
    files: BTreeMap<String, Id>,
    pending: Pending,
    state: State,
}

/// One thread's access to blobs.
struct Reader<'a> {
    repo: &'a Repo,
    uncommitted: &'a HashMap<Id, String>,
    recent: RefCell<Recent>,
}

#[derive(Default)]
struct Recent {
    bytes: usize,
    texts: HashMap<Id, Option<Rc<str>>>,
}

impl Contents for Reader<'_> {
    fn text(&self, blob: &Id) -> Option<Rc<str>> {
        const KEPT_BYTES: usize = 32 << 20;
        let Recent { bytes, texts } = &mut *self.recent.borrow_mut();
        if *bytes > KEPT_BYTES {
            (*bytes, *texts) = Default::default();
        }
        let read = || {
            let text =
                self.uncommitted.get(blob).cloned().or_else(|| self.repo.local_text(blob, MAX_BYTES))?;
            *bytes += text.len();
            Some(text.trim_start_matches('\u{feff}').into())
        };
        texts.entry(blob.clone()).or_insert_with(read).clone()
    }

    fn pinned(&self, revision: &str, path: &str) -> Option<Option<Id>> {
        let is_hash = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = if is_hash {
            self.repo.resolve(revision)
        } else {
            self.repo.target(&format!("refs/tags/{revision}"))
        };
        self.repo.entry(&commit?, path).ok()
    }

    fn on_merged_branch(&self, commit: &Id, document: &str, text: &str, path: &str) -> Option<Id> {
        const LONGEST_BRANCH: usize = 200;
        let has_it = |commit: &Id| {
            let blob = self.repo.entry(commit, document).ok().flatten();
            blob.and_then(|blob| self.text(&blob)).is_some_and(|document| document.contains(text))
        };
        let branch = self.repo.parents(commit).into_iter().skip(1).find(has_it);
        let holders =
            std::iter::successors(branch, |commit| self.repo.parents(commit).into_iter().find(has_it));
        // If the text is older than the branch, it stood there for something else.
        let (age, written) = holders.take(LONGEST_BRANCH).enumerate().last()?;
        let is_on_main = |main: &Id| *main == written || self.repo.descends(main, &written);
        let is_own = age + 1 < LONGEST_BRANCH && !self.repo.parents(commit).first().is_some_and(is_on_main);
        self.repo.entry(&written, path).ok().flatten().filter(|_| is_own)
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.repo.is_ignored(path)
    }
}

/// Whether a path is that of a Markdown file, and safe to write to and to name in a verdict.
pub fn is_document_path(path: &str) -> bool {
    let is_plain = files::within_root(Path::new(path)).as_deref() == Some(path)
        && !path.contains(|c: char| c.is_control() || c == '`');
    is_plain && !path.split('/').any(|part| part.eq_ignore_ascii_case(".git")) && is_markdown(path)
}

/// Whether a `manifest.yaml` is that of a set, and not of some other tool.
pub fn is_manifest(text: &str) -> bool {
    text.contains("\nverdicts:")
}

fn is_markdown(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| {
        ["md", "markdown", "mdx"].iter().any(|it| extension.eq_ignore_ascii_case(it))
    })
}

impl Survey {
    /// With `since`, only what broke after that commit is found.
    pub fn new(repo: Repo, state: State, since: Option<Id>) -> Result<Self> {
        let tip =
            if let State::Commit(commit) = &state { Some(commit.clone()) } else { repo.resolve("HEAD") };
        let mut files = tip.as_ref().map(|tip| repo.listing(tip)).transpose()?.unwrap_or_default();
        let pending = match &state {
            State::WorkingTree => repo.unstaged(&files, MAX_BYTES)?,
            State::Staged => repo.staged()?,
            State::Commit(_) => Pending::default(),
        };
        for change in &pending.changes {
            match &change.new {
                Some(blob) => files.insert(change.path.clone(), blob.clone()),
                None => files.remove(&change.path),
            };
        }
        Ok(Self { repo, tip, since, files, pending, state })
    }

    /// A file's exact text; `None` if it is not UTF-8, too large, or not at hand.
    pub fn text(&self, path: &str) -> Option<String> {
        let blob = self.files.get(path)?;
        self.pending.texts.get(blob).cloned().or_else(|| self.repo.local_text(blob, MAX_BYTES))
    }

    /// The documents at or under some paths, or all that are tracked, less those that are left alone.
    pub fn documents(&self, paths: &[String]) -> Result<Vec<String>> {
        let mut documents = Vec::new();
        for path in paths.iter().map(String::as_str).chain(paths.is_empty().then_some("")) {
            let under =
                self.files.keys().filter(|file| Path::new(file).starts_with(path) && is_document_path(file));
            let found: Vec<_> = under
                .filter(|file| *file == path || !self.pending.untracked.contains(file))
                .cloned()
                .collect();
            anyhow::ensure!(path.is_empty() || !found.is_empty(), "there is no Markdown at `{path}`");
            documents.extend(found);
        }
        documents.sort();
        documents.dedup();
        let marks_set = |file: &&String| {
            let is_ours = || self.text(file).is_some_and(|text| is_manifest(&text));
            file.ends_with("ARTIFACT.yaml") || (file.ends_with("manifest.yaml") && is_ours())
        };
        let sets: Vec<_> =
            self.files.keys().filter(marks_set).filter_map(|file| Path::new(file).parent()).collect();
        documents.retain(|path| {
            !is_dated_record(path) && !sets.iter().any(|set| Path::new(path).parent() == Some(set))
        });
        let ignored = crate::text::clean(&self.text(IGNORE_FILE).unwrap_or_default());
        let patterns = ignored
            .lines()
            .map(|line| line.trim().trim_matches('/'))
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        retain_unmatched(&mut documents, &patterns.collect::<Vec<_>>())?;
        Ok(documents)
    }

    pub fn timeline(&self) -> Result<Timeline> {
        self.timeline_since(self.since.as_ref())
    }

    fn timeline_since(&self, since: Option<&Id>) -> Result<Timeline> {
        let mut steps = vec![Step { commit: None, changes: self.pending.changes.clone() }];
        steps.extend(
            self.tip.as_ref().map(|tip| self.repo.steps(tip, since)).transpose()?.unwrap_or_default(),
        );
        let depth = match since {
            Some(_) => Depth::Since,
            None if self.repo.is_shallow() => Depth::Shallow,
            None => Depth::Whole,
        };
        Ok(Timeline::new(self.files.clone(), steps, depth))
    }

    fn forge(&self) -> Result<Forge> {
        let urls =
            self.repo.config()?.under("remote.").filter(|(key, _)| key.ends_with(".url")).map(|(_, url)| url);
        let home = |url: &str| {
            let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
            rest.rsplit('@')
                .next()
                .unwrap_or(rest)
                .replacen(':', "/", 1)
                .trim_end_matches('/')
                .trim_end_matches(".git")
                .to_lowercase()
        };
        let current =
            self.repo.current_branch().map(|branch| branch.trim_start_matches("refs/heads/").to_owned());
        Ok(Forge {
            homes: urls.map(home).collect(),
            branches: ["main", "master", "HEAD"].map(str::to_owned).into_iter().chain(current).collect(),
        })
    }

    /// Judges documents on every core. A text that is not given is the surveyed one.
    pub fn judge(&self, timeline: &Timeline, documents: &[(&str, Option<&str>)]) -> Result<Vec<Finding>> {
        let (forge, next, files, uncommitted) =
            (self.forge()?, AtomicUsize::new(0), &self.files, &self.pending.texts);
        let work = |repo: Repo| {
            let reader = Reader { repo: &repo, uncommitted, recent: RefCell::default() };
            let judge = Judge::new(timeline, &reader, &forge);
            let unreadable = |path| {
                Finding::new("unreadable-document", "this document is not UTF-8, too large, or not at hand")
                    .note()
                    .in_file(path)
            };
            let mut findings = Vec::new();
            while let Some(&(path, given)) = documents.get(next.fetch_add(1, Ordering::Relaxed)) {
                let text = given.map(Rc::from).or_else(|| reader.text(files.get(path)?));
                findings
                    .extend(text.map_or_else(|| vec![unreadable(path)], |text| judge.document(path, &text)));
            }
            findings
        };
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(documents.len()).min(8);
        let repos = (0..threads).map(|_| self.repo.reopen()).collect::<Result<Vec<_>>>()?;
        let mut findings = std::thread::scope(|scope| {
            let threads: Vec<_> = repos.into_iter().map(|repo| scope.spawn(|| work(repo))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().ok().context("a thread failed"))
                .collect::<Result<Vec<_>>>()
        })?
        .concat();
        findings.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
        Ok(findings)
    }

    /// The findings of some documents. The last answer is kept, and given again while nothing has changed.
    pub fn check(&self, documents: &[String]) -> Result<Vec<Finding>> {
        if self.since.is_some() {
            return self.check_recent(documents);
        }
        let program = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok();
        let question = format!(
            "{program:?} {:?} {:?} {documents:?} {:?}",
            self.tip,
            self.pending.changes,
            self.forge()?.homes
        );
        let question = cache::sha256(question.as_bytes());
        let memo =
            cache::folder("check", self.repo.common_dir().as_os_str().as_encoded_bytes()).join("last.json");
        let kept = std::fs::read(&memo)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<(String, Vec<Kept>)>(&bytes).ok());
        if let Some((_, kept)) = kept.filter(|(asked, _)| *asked == question) {
            return Ok(kept.into_iter().map(|(finding, around)| Finding { around, ..finding }).collect());
        }
        let mut findings = self
            .judge(&self.timeline()?, &Vec::from_iter(documents.iter().map(|path| (path.as_str(), None))))?;
        if let Some(first) = documents.first().filter(|_| self.repo.is_shallow()) {
            let message = "this clone is shallow: a reference that went stale before its oldest commit cannot be told from an example";
            findings.push(
                Finding::new("shallow-clone", message)
                    .note()
                    .in_file(first)
                    .help("`git fetch --unshallow` brings the history"),
            );
        // An answer that lacked history would outlive the fetch that brings it.
        } else if !self.repo.config()?.has_promisor() {
            let kept: Vec<_> = findings.iter().map(|finding| (finding, &finding.around)).collect();
            files::write(&memo, serde_json::to_vec(&(question, kept))?).ok();
        }
        Ok(findings)
    }

    /// Only a document that changed, or that names something that changed, can have been broken.
    fn check_recent(&self, documents: &[String]) -> Result<Vec<Finding>> {
        let timeline = self.timeline()?;
        let changes: Vec<_> = (0..timeline.oldest()).flat_map(|step| timeline.step(step)).collect();
        let mut names = Vec::new();
        for change in changes.iter().filter(|change| change.old.is_some()) {
            let name = change.path.rsplit('/').next().unwrap_or(&change.path);
            let emptied = Path::new(&change.path)
                .ancestors()
                .skip(1)
                .filter(|folder| !timeline.exists(&folder.to_string_lossy(), 0));
            names.extend(emptied.filter_map(|folder| folder.file_name()?.to_str()).chain([name]));
        }
        let needles = aho_corasick::AhoCorasick::new(names)?;
        // A working file is far cheaper to read than its blob, where the two are the same.
        let differing =
            if matches!(self.state, State::Staged) { self.repo.differing_from_index()? } else { Vec::new() };
        let root = self.repo.work_dir().filter(|_| !matches!(self.state, State::Commit(_)));
        let mentions = |path: &String| {
            let bytes = root
                .filter(|_| !differing.contains(path))
                .and_then(|root| std::fs::read(root.join(path)).ok());
            bytes.or_else(|| Some(self.text(path)?.into_bytes())).is_none_or(|bytes| needles.is_match(&bytes))
        };
        let touched =
            documents.iter().filter(|path| timeline.changes(path).next().is_some() || mentions(path));
        let recent = self.judge(&timeline, &Vec::from_iter(touched.map(|path| (path.as_str(), None))))?;
        if !recent.iter().any(Finding::blocks) {
            return Ok(recent);
        }
        // The short history shows what broke, but only the whole of it shows what was meant.
        let files: BTreeSet<_> = recent.iter().map(|finding| (finding.file.as_str(), None)).collect();
        let places: BTreeSet<_> = recent.iter().map(|it| (&it.file, it.line, it.column)).collect();
        let whole = self.judge(&self.timeline_since(None)?, &Vec::from_iter(files))?;
        Ok(whole.into_iter().filter(|it| places.contains(&(&it.file, it.line, it.column))).collect())
    }
}

/// A finding with its excerpt, which its JSON leaves out.
type Kept = (Finding, (String, String));
