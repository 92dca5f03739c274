//! The groups in which `-h` lists the commands, and an example for each.

use clap::Command;

/// Each group's title and commands. A command's name is the first word of its example.
const GROUPS: [(&str, &[&str]); 6] = [
    (
        "Check what is written about code",
        &[
            "check docs/",
            "verify README.md --worker anthropic:MODEL --apply",
            "ask \"How does login fail?\" --worker anthropic:MODEL",
        ],
    ),
    (
        "Run a workflow",
        &[
            "run code_review --base main --worker anthropic:MODEL",
            "resume ask-1",
            "next ask-1",
            "submit ask-1 answer-0",
            "waive ask-1 B2 --reason \"Out of scope\"",
            "reopen ask-1 -m \"answer: the default is 30\"",
        ],
    ),
    (
        "Read a run",
        &[
            "show ask-1",
            "status ask-1",
            "list",
            "log ask-1",
            "diff review-1",
            "why README.md:12",
            "stats",
            "html ask-1 -o answer.html",
        ],
    ),
    (
        "Use its result",
        &[
            "apply review-1 --branch mend-docs",
            "publish ask-1",
            "export ask-1 docs/login",
            "push origin correx/ask-1/v1",
            "fetch origin",
            "rm --finished",
        ],
    ),
    ("Work with an agent", &["mcp", "prompt ask verify"]),
    ("Set up", &["setup --agent --install", "doctor --worker anthropic:MODEL", "demo verify"]),
];

pub fn with_groups(mut command: Command) -> Command {
    let (heading, mut listing) = (*command.get_styles().get_header(), String::new());
    for (title, examples) in GROUPS {
        listing += &format!("{heading}{title}:{heading:#}\n");
        for example in examples {
            let name = example.split(' ').next().unwrap_or(example);
            let about = command.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
            listing += &format!("  {name:8} {}\n", about.unwrap_or_default());
            let subcommand = command.get_subcommands_mut().find(|it| it.get_name() == name);
            subcommand.into_iter().for_each(|it| {
                *it = std::mem::take(it)
                    .after_help(format!("{heading}Example:{heading:#} git correx {example}"))
            });
        }
        listing += "\n";
    }
    command.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}{heading}Options:{heading:#}\n{{options}}{{after-help}}"))
}
