//! Runs a program in a job's folder, so that nothing it starts outlives the launch.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use super::launch::{Failure, FailureKind};
use crate::git::REPOSITORY_VARIABLES;
use crate::util::credentials::redact_by_look;
use crate::util::secrets::Secrets;
use crate::util::text::shorten;

/// How much of the start and of the end of each output stream is kept.
const FIRST_BYTES: usize = 1 << 16;
const LAST_BYTES: usize = 1 << 20;
/// How much of a failed program's output its message quotes.
const LAST_LINES: usize = 10;
const LINE_CHARS: usize = 400;
/// How long to read on after the group is dead. A process that left it may hold the pipes open.
const DRAIN: Duration = Duration::from_secs(1);

/// How a program ended, and what it printed.
pub struct Ended {
    /// `None` if it ran past its deadline.
    status: Option<ExitStatus>,
    timeout: Duration,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// `who` names the program in the message of a failure.
    pub fn outcome(&self, who: &str) -> Result<(), Failure> {
        let Some(how) = self.failure() else { return Ok(()) };
        Err(Failure::new(FailureKind::Transient, format!("{who} {how}{}", self.last_lines())))
    }

    /// How it failed, if it did.
    pub fn failure(&self) -> Option<String> {
        Some(match self.status {
            Some(status) if status.success() => return None,
            Some(status) => {
                status.code().map_or(format!("was ended by {status}"), |code| format!("exited with {code}"))
            }
            None => format!("ran past its deadline of {}", humantime::format_duration(self.timeout)),
        })
    }

    pub fn redacted(self, secrets: &Secrets) -> Self {
        Self { stdout: secrets.redact(&self.stdout), stderr: secrets.redact(&self.stderr), ..self }
    }

    pub fn code(&self) -> Option<i32> {
        self.status?.code()
    }

    pub fn timed_out(&self) -> bool {
        self.status.is_none()
    }

    /// The last lines that it printed, worded to follow a message about its failure.
    pub fn last_lines(&self) -> String {
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let lines: Vec<_> = said.trim().lines().map(|line| shorten(line, LINE_CHARS)).collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        if last.is_empty() {
            " and printed nothing".to_owned()
        } else {
            format!(": {}", redact_by_look(&last))
        }
    }
}

/// What becomes of a process that has left its group, as a daemon does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detached {
    /// The user's own program may start a server that is meant to stay.
    Spared,
    Killed,
}

/// Kills the processes that have inherited the variable `$1`, where `/proc` shows them, and then its group.
/// It looks several times, since one may be forking.
const LEADER: &str = r#"trap '' HUP INT TERM; read _
for _ in ${1:+1 2 3 4 5}; do
  marked=$(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3)
  [ -n "$marked" ] || break
  kill -s KILL $marked
done
kill -s KILL 0"#;

/// A process group whose leader kills it all when its standard input closes. The kernel closes
/// that pipe however we end, even by `kill -9`, so a paid worker never runs on unseen.
struct Group(Child);

impl Group {
    fn new(mark: Option<&str>) -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", LEADER, "sh"]).args(mark).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> io::Result<i32> {
        let id = self.0.id().and_then(|id| i32::try_from(id).ok());
        id.ok_or_else(|| io::Error::other("the process group ended early"))
    }

    async fn kill(mut self) -> io::Result<()> {
        // `wait` closes the standard input first.
        self.0.wait().await.map(drop)
    }
}

/// Runs a command until it exits or `timeout` passes, and then kills every process that it started.
pub async fn supervise(
    mut command: Command,
    folder: &Path,
    timeout: Duration,
    detached: Detached,
    spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
) -> io::Result<Ended> {
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    // The cache may lie inside a repository, such as one of dotfiles.
    command.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
    let mark = (detached == Detached::Killed).then(|| format!("CORREX_LAUNCH_{:016X}", fastrand::u64(..)));
    if let Some(mark) = &mark {
        command.env(mark, "1");
    }
    let group = Group::new(mark.as_deref())?;
    command.current_dir(folder).process_group(group.id()?);
    let mut child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()))?;

    let mut stdout = Captured::default();
    let mut stderr = Captured::default();

    let out = child.stdout.take();
    let err = child.stderr.take();
    let status = {
        let mut drained = std::pin::pin!(futures_util::future::maybe_done(async {
            tokio::join!(stdout.read(out), stderr.read(err));
        }));
        let mut exited = std::pin::pin!(tokio::time::timeout(timeout, child.wait()));
        let status = tokio::select! {
            status = &mut exited => status,
            () = &mut drained => exited.await,
        };
        group.kill().await?;
        tokio::time::timeout(DRAIN, drained).await.ok();
        status.ok().transpose()?
    };
    Ok(Ended { status, timeout, stdout: stdout.text(), stderr: stderr.text() })
}

/// What a program printed to one stream. The middle of a long output is dropped.
#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    left_out: usize,
}

impl Captured {
    async fn read(&mut self, stream: Option<impl AsyncRead + Unpin>) {
        let Some(mut stream) = stream else { return };
        while stream.read_buf(&mut self.bytes).await.is_ok_and(|read| read > 0) {
            if self.bytes.len() > 2 * LAST_BYTES {
                self.left_out += self.bytes.drain(FIRST_BYTES..self.bytes.len() - LAST_BYTES).len();
            }
        }
    }

    fn text(&self) -> String {
        if self.left_out == 0 {
            return String::from_utf8_lossy(&self.bytes).into_owned();
        }
        let start = String::from_utf8_lossy(&self.bytes[..FIRST_BYTES]);
        let end = String::from_utf8_lossy(&self.bytes[FIRST_BYTES..]);
        // A word that is cut in two may be half of a key, which redaction would not recognise.
        let start = start.rsplit_once(char::is_whitespace).map_or(&*start, |(whole, _)| whole);
        let end = end.split_once(char::is_whitespace).map_or(&*end, |(_, whole)| whole);
        format!("{start}\n[about {} bytes left out]\n{end}", self.left_out)
    }
}
