//! Runs a program in a job's folder, so that nothing it starts outlives the launch.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use crate::git::REPOSITORY_VARIABLES;

/// How much of the end of each output stream is kept.
const KEPT_BYTES: usize = 64 << 10;
/// How long to read on after the group is dead. A process that left it may hold the pipes open.
const DRAIN: Duration = Duration::from_secs(1);

pub struct Ended {
    /// `None` if it ran past its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

/// A process group whose leader kills it all when its standard input closes. The kernel closes
/// that pipe however we end, even by `kill -9`, so a paid worker never runs on unseen.
struct Group(Child);

impl Group {
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> io::Result<i32> {
        self.0
            .id()
            .and_then(|id| i32::try_from(id).ok())
            .ok_or_else(|| io::Error::other("the process group ended early"))
    }

    async fn kill(mut self) -> io::Result<()> {
        // `wait` closes the standard input first.
        self.0.wait().await.map(drop)
    }
}

pub async fn run(mut command: Command, folder: &Path, timeout: Duration) -> io::Result<Ended> {
    for variable in REPOSITORY_VARIABLES {
        command.env_remove(variable);
    }
    // The cache may lie inside a repository, such as one of dotfiles.
    command.env("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
    let group = Group::new()?;
    command
        .current_dir(folder)
        .process_group(group.id()?)
        .stdin(std::fs::File::open(folder.join("prompt.md"))?);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (out, err) = (child.stdout.take(), child.stderr.take());
    let status = {
        let mut drained = std::pin::pin!(futures_util::future::maybe_done(async {
            tokio::join!(keep_end(out, &mut stdout), keep_end(err, &mut stderr));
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
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Ended { status, stdout: text(&stdout), stderr: text(&stderr) })
}

async fn keep_end(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut stream) = stream else { return };
    while stream.read_buf(kept).await.is_ok_and(|read| read > 0) {
        if kept.len() > 2 * KEPT_BYTES {
            kept.drain(..kept.len() - KEPT_BYTES);
        }
    }
}
