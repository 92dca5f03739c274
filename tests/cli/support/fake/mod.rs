//! A provider on the loopback interface. It holds every request to the rules of its format,
//! and answers as a test's closure says.

mod dialects;
mod rules;
mod streams;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub use dialects::DIALECTS;
pub use streams::events;

use super::{Stage, read};

pub const KEY: &str = "sk-test-0123456789abcdefghij";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Chat,
    Responses,
    Messages,
}

pub const FORMATS: [Format; 3] = [Format::Chat, Format::Responses, Format::Messages];

#[derive(Clone)]
pub struct Request {
    pub format: Format,
    pub head: String,
    pub body: Value,
    /// How many requests came before it.
    pub number: usize,
    script: PathBuf,
}

/// A tool's name and its arguments, which need not be JSON.
pub type Call = (&'static str, String);

pub fn call(name: &'static str, arguments: Value) -> Call {
    (name, arguments.to_string())
}

#[derive(Clone)]
pub enum Reply {
    Calls(Vec<Call>),
    Text(&'static str),
    /// These calls, ended by the output limit.
    Truncated(Vec<Call>),
    Refusal,
    /// These calls, in a stream that lacks its last event.
    Dropped(Vec<Call>),
    /// A status, lines of headers, and a body.
    Http(u16, &'static str, Value),
    Stream(String),
    /// The head of a stream, and then nothing until the client gives up.
    Silence,
}

impl Request {
    pub fn items(&self) -> &[Value] {
        let items = self.body[if self.format == Format::Responses { "input" } else { "messages" }]
            .as_array()
            .unwrap();
        &items[usize::from(self.format == Format::Chat)..]
    }

    pub fn prompt(&self) -> String {
        let content = &self.items()[0]["content"];
        let blocks = || content.as_array().unwrap().iter().map(|block| super::text(&block["text"])).collect();
        content.as_str().map_or_else(blocks, str::to_owned)
    }

    fn fact(&self, before: &str, after: char) -> String {
        self.prompt().split_once(before).map_or("", |(_, rest)| rest.split(after).next().unwrap()).to_owned()
    }

    pub fn job(&self) -> String {
        self.fact("This is the job `", '`')
    }

    /// How many replies the conversation holds.
    pub fn turn(&self) -> usize {
        self.items()
            .iter()
            .filter(|item| {
                item["role"] == "assistant" && self.format != Format::Responses || item["type"] == "reasoning"
            })
            .count()
    }

    /// The results of all tool calls so far.
    pub fn results(&self) -> Vec<String> {
        let blocks = self
            .items()
            .iter()
            .flat_map(|item| item["content"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice));
        let results = blocks.filter(|it| {
            it["role"] == "tool" || it["type"] == "tool_result" || it["type"] == "function_call_output"
        });
        results.map(|it| it["output"].as_str().or(it["content"].as_str()).unwrap().to_owned()).collect()
    }

    /// `no claim` for the passages that the prompt says are due.
    pub fn no_claims(&self) -> Option<String> {
        let due = self.fact("give a result in `out/evidence.md` for ", '.');
        Some(format!("{} no claim\n", due.split_once(": ")?.1))
    }

    /// What a dutiful model replies, also to the question with which `doctor` tries a schema.
    pub fn dutiful_reply(&self) -> Reply {
        if self.body["tools"].is_null() {
            Reply::Text(r#"{"ready": true}"#)
        } else {
            Reply::Calls(self.dutiful())
        }
    }

    /// What a dutiful model does: it reads, writes what the stage's script holds, and submits.
    pub fn dutiful(&self) -> Vec<Call> {
        let (job, role) = (self.job(), self.fact("You are `", '`'));
        let kind = if role.starts_with("verify") { "verification" } else { "report" };
        let names = [format!("{job}.{}", self.fact("`, attempt ", '.')), job, role, kind.to_owned()];
        let folder = names
            .iter()
            .map(|name| self.script.join(name))
            .find(|folder| folder.join("report.md").is_file())
            .unwrap();
        let scripted = |name| folder.join(name).exists().then(|| read(folder.join(name)));
        let written = [
            ("report.md", scripted("report.md")),
            ("answers.md", scripted("answers.md")),
            ("evidence.md", scripted("evidence.md").or_else(|| self.no_claims())),
        ];
        match self.turn() {
            0 => vec![call("read", json!({ "path": "agent/store.py" })), call("list", json!({}))],
            1 => written
                .into_iter()
                .filter_map(|(name, content)| {
                    Some(json!({ "path": format!("out/{name}"), "content": content? }))
                })
                .map(|arguments| call("write", arguments))
                .collect(),
            _ => vec![("submit", String::new())],
        }
    }
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    violations: Vec<String>,
}

pub struct Fake {
    pub url: String,
    log: Arc<Mutex<Log>>,
}

impl Fake {
    /// Starts it, and points every provider's variables at it.
    pub fn start(stage: &mut Stage, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, log) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        for name in
            ["OPENAI_BASE_URL", "OPENROUTER_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST", "LLAMA_BASE_URL"]
        {
            stage.env.push((name, url.clone()));
        }
        stage.env.extend(
            ["OPENAI_API_KEY", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, KEY.to_owned())),
        );
        for (_, base, key, _) in DIALECTS {
            stage.env.extend([(base, url.clone()), (key, KEY.to_owned())]);
        }
        let shared = Arc::new((Arc::clone(&log), answer, stage.path("script")));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || serve(stream, &shared.0, &shared.1, shared.2.clone()));
            }
        });
        Self { url, log }
    }

    /// For requests that another program has rewritten, which need not keep our rules.
    pub fn forget_violations(&self) {
        self.log.lock().unwrap().violations.clear();
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().requests.clone()
    }
}

impl Drop for Fake {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_eq!(self.log.lock().unwrap().violations, [""; 0]);
        }
    }
}

fn serve(
    mut stream: TcpStream,
    log: &Mutex<Log>,
    answer: &impl Fn(&Request) -> Reply,
    script: PathBuf,
) -> std::io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(stream.try_clone()?), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head
        .lines()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())
        .unwrap_or(0);
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    let format = match head.split([' ', '?']).nth(1).unwrap_or_default() {
        "/v1/chat/completions" | "/openai/v1/chat/completions" | "/v1beta/openai/chat/completions" => {
            Format::Chat
        }
        "/v1/responses" | "/openai/v1/responses" => Format::Responses,
        "/v1/messages" => Format::Messages,
        "/props" if script.join("props.json").exists() => {
            return respond(&mut stream, 200, "", &read(script.join("props.json")));
        }
        _ => return respond(&mut stream, 404, "", "no such page"),
    };
    let request = {
        let mut log = log.lock().unwrap();
        let request = Request {
            format,
            head,
            body: serde_json::from_slice(&body)?,
            number: log.requests.len(),
            script,
        };
        let violations = rules::violations(&request, &log.requests);
        log.violations.extend(violations);
        log.requests.push(request.clone());
        request
    };
    let reply = answer(&request);
    if let Reply::Http(status, headers, body) = &reply {
        return respond(&mut stream, *status, headers, &body.to_string());
    }
    stream.set_nodelay(true)?;
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\nconnection: close\r\n\r\n")?;
    if matches!(reply, Reply::Silence) {
        return reader.read(&mut [0]).map(drop);
    }
    // A chunk ends inside each character that has several bytes.
    for chunk in streams::render(&request, reply).as_bytes().split_inclusive(|&byte| byte >= 0xC0) {
        stream.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat())?;
    }
    stream.write_all(b"0\r\n\r\n")
}

fn respond(stream: &mut TcpStream, status: u16, headers: &str, body: &str) -> std::io::Result<()> {
    let headers: String = headers.lines().map(|line| format!("{line}\r\n")).collect();
    write!(
        stream,
        "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

impl Stage {
    pub fn configure(&self, key: &str, value: &str) {
        self.git(&["config", &format!("correx.{key}"), value]);
    }

    /// The spec of a worker that speaks a format.
    pub fn speaking(&self, format: Format) -> &'static str {
        self.configure("worker.openai.api", if format == Format::Responses { "responses" } else { "chat" });
        if format == Format::Messages { "anthropic:m" } else { "openai:m" }
    }

    /// Starts the run `r` of the small workflow with a worker.
    pub fn run_small(&self, worker: &str, more: &[&str]) -> super::Ran {
        self.correx(&[&["run", &self.small_workflow(), "--id", "r", "--worker", worker], more].concat())
    }
}
