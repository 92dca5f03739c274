//! Signs, in the words around a finding, that it does not mean this repository as it is.

use regex::regex;

use super::genre;
use crate::check::entry_points::{Audience, entry_point};
use crate::page::finding::Finding;
use crate::page::{Block, Line, Page, fence_opener};

const PAST: &str = "this is the old side of a migration or a change";
const FUTURE: &str = "this is planned work";
const OUTPUT: &str = "this is pasted output";
const EXAMPLE: &str = "this is an example";
const THEIRS: &str = "this seems to be in the reader's own project";

/// What the sections and fences of a document say of each of its lines.
pub struct Contexts {
    lines: Vec<Context>,
    /// To a contributor or an agent, "your repository" is this one.
    is_for_users: bool,
    /// A page of the users' manual shows how to set up their project, and seldom speaks of this one's files.
    is_manual: bool,
}

#[derive(Clone, Copy)]
struct Context {
    is_fenced: bool,
    /// Whether it is in a fence of YAML or the like.
    is_settings: bool,
    /// Whether the line before breaks off with "e.g.".
    continues_example: bool,
    doubt: Option<&'static str>,
}

impl Contexts {
    pub fn of(path: &str, document: &Page<'_>) -> Self {
        let is_for_users = matches!(entry_point(path), None | Some(Audience::Users));
        let is_example = regex!(r"(?i)(?:^|/)(?:examples?|samples?|transcripts)/").is_match(path);
        let of_document = section_doubt(genre::title(document)).filter(|doubt| *doubt == PAST);
        let of_document = of_document.or((is_example && entry_point(path).is_none()).then_some(EXAMPLE));
        let (mut lines, mut section, mut lead) = (Vec::new(), None::<(usize, &str)>, "");
        let mut of_list = None;
        for run in document.lines.chunk_by(|a, b| a.block == Block::Fence && b.block == Block::Fence) {
            if let Some((level, title)) = run[0].heading() {
                let outer = section.filter(|(outer, _)| *outer < level);
                section = outer.or_else(|| Some((level, section_doubt(title)?)));
            }
            let inherited = of_document.or(section.map(|(_, doubt)| doubt));
            if run[0].block == Block::Fence {
                let is_settings = regex!(r"(?i)^\W*(?:ya?ml|json[c5]?|toml|ini)\b").is_match(run[0].text);
                let doubts = fence_doubts(run, lead, is_for_users).into_iter();
                lines.extend(doubts.map(|doubt| Context {
                    is_fenced: true,
                    is_settings,
                    continues_example: false,
                    doubt: doubt.or(inherited),
                }));
            } else {
                let continues_example = regex!(r"(?i)\b(?:e\.g\.|for example|such as),?\s*$").is_match(lead);
                of_list = list_doubt(run[0].text, of_list);
                let doubt = of_list.or(inherited);
                lines.push(Context { is_fenced: false, is_settings: false, continues_example, doubt });
                lead = if run[0].is_blank() { lead } else { run[0].text };
            }
        }
        let development = regex!(
            r"(?i)contribut|develop|\bdev\b|internal|architect|maintain|releas|design|hacking|testing|runbook"
        );
        let is_in_docs = regex!(r"(?i)(?:^|/)(?:docs?|documentation|content)/").is_match(path);
        let is_manual = (is_example || (is_in_docs && entry_point(path).is_none()))
            && ![path, genre::title(document)].iter().any(|it| development.is_match(it));
        Self { lines, is_for_users, is_manual }
    }

    /// Why a finding may not be about this repository now. The reason completes "only a note, since …".
    pub fn doubt(&self, finding: &Finding) -> Option<&'static str> {
        let context = self.lines.get(finding.line.checked_sub(1)?)?;
        let (before, after) = (finding.around.0.as_str(), finding.around.1.as_str());
        let example =
            regex!(r"(?i)\b(?:e\.g\.|for (?:example|instance)|example:|such as)[^.;|]{0,40}(?:\.\w+\]\()?$");
        let is_sample = || context.continues_example || example.is_match(before);
        if regex!(r"^\s*\[(?://|comment|_)\]: ").is_match(before) {
            return Some("this is a comment, which no reader sees");
        }
        // Whatever a page is about, its reader will follow its links.
        if is_link(finding) {
            return (finding.code == "broken-link" && is_sample()).then_some(EXAMPLE);
        }
        let is_bare_path = finding.code.ends_with("-path") && !finding.text.contains('/');
        let seems_theirs = self.seems_theirs(finding, context, is_bare_path);
        if regex!(r"^[^\[\]]*\]\(https?://").is_match(after) {
            Some("this is the label of a link to the web")
        } else if regex!(r"(?i)^[`* ]*\((?:new|new file|planned|proposed|to be \w+)\)").is_match(after) {
            Some(FUTURE)
        } else if regex!(
            r#"(?:^|[\s`])mv (?:-\w+ )*["']?$|(?:^\s*|\bthe )(?:deleted|removed|retired) `[^.;|]{0,60}$"#
        )
        .is_match(before)
        {
            Some(PAST)
        } else if (is_bare_path && is_sample())
            || (finding.code == "changed-quotation"
                && regex!(r"(?i)^\W*(?:add|create|write)\b").is_match(before))
            || (context.is_fenced && regex!(r"(?i)^\s*(?://|#)\s*@?file(?:name)?:\s*$").is_match(before))
        {
            Some(EXAMPLE)
        } else if !context.is_fenced && is_quoted_session(finding) {
            Some(OUTPUT)
        } else if self.is_for_users && (seems_theirs || is_end_of_sample(finding)) {
            Some(THEIRS)
        } else {
            // A name is this project's own even where the reader is the one to use it.
            context.doubt.filter(|doubt| *doubt != THEIRS || finding.code != "missing-name")
        }
    }

    fn seems_theirs(&self, finding: &Finding, context: &Context, is_bare_path: bool) -> bool {
        let is_setup = context.is_settings || regex!(r"^(?:\./)?\.\w").is_match(&finding.text);
        let is_ours = || regex!(r"(?i)\b(?:our|we|this repo\w*)\b").is_match(&finding.around.0);
        let introduces_sample = finding.code == "changed-quotation"
            && !finding.text.contains([':', '#'])
            && !finding.around.0.trim_start().starts_with('>');
        match context.is_fenced {
            _ if self.is_manual && introduces_sample && !is_ours() => true,
            _ if self.is_manual && is_setup && !is_ours() && finding.code.ends_with("-path") => true,
            true => is_bare_path,
            false => (is_bare_path && is_common_name(&finding.text)) || is_theirs(finding),
        }
    }
}

/// The doubt about a line that a lead-in such as `Removed:` raises, given the doubt about the line before.
fn list_doubt(line: &str, before: Option<&'static str>) -> Option<&'static str> {
    let lead_in = regex!(
        r"(?i)(?:^\W*|\b(?:was|were|been) )(?:removed|deleted|dropped|renamed|deprecated)\b[^.`]{0,30}:\W*$"
    );
    let goes_on = regex!(r"^(?:\s|[-*+] |[0-9]+[.)] |\||$)");
    if lead_in.is_match(line) && !goes_on.is_match(line) {
        Some(PAST)
    } else {
        before.filter(|_| goes_on.is_match(line))
    }
}

/// Whether many projects have a file of this name: settings, data, or a program's entry.
fn is_common_name(name: &str) -> bool {
    regex!(r"(?i)\.(?:ya?ml|json5?|toml|ini|cfg|conf|xml|env|lock|csv)$|^(?:setup|main|index|app|server|conf|config|settings|manage)\.\w+$|[.-]config\.\w+$")
        .is_match(name)
}

/// Whether a block quote shows a command, or a program's message about a file.
fn is_quoted_session(finding: &Finding) -> bool {
    regex!(r"^\s*> *(?:\$ |(?:Applied|Added|Creating|Created|Wrote|FAILED|PASSED|ERROR)\b)")
        .is_match(&finding.around.0)
}

/// Whether a path matched only the end of a fixture's, an example's or a template's. Those copy the
/// layout of a user's project.
fn is_end_of_sample(finding: &Finding) -> bool {
    let sample =
        regex!(r"(?i)(?:`|^|/)_*(?:fixtures?|templates?|examples?|test[-_]?data|tests?/(?:\w+/)?data)_*/");
    let is_suffix = finding.message.contains(&format!("/{}", finding.text)) || !finding.text.contains('/');
    finding.code.ends_with("-path")
        && is_suffix
        && sample.is_match(&finding.message)
        && !sample.is_match(&finding.text)
}

fn is_link(finding: &Finding) -> bool {
    ["broken-link", "missing-anchor"].contains(&&*finding.code)
        || finding.text.contains("://")
        || regex!(r#"(?:\]\(<?|^\s*\[[^\]]+\]:\s*|(?:href|src)=["']?)$"#).is_match(&finding.around.0)
}

fn speaks_of_their_project(words: &str) -> bool {
    regex!(
        r"(?i)\b(?:(?:in|into|to|of|at|from|inside) your (?:own )?(?:\w+ )?(?:project|app|application|repo|repository|workspace|site|codebase)|your (?:project|app)'s|(?:for|in) \W*(?:existing|new) projects)\b"
    )
    .is_match(words)
}

/// Whether a path's sentence places it in the reader's project, and does not say to copy it there.
fn is_theirs(finding: &Finding) -> bool {
    let before = finding.around.0.rsplit(". ").next().unwrap_or_default();
    let after = finding.around.1.split(". ").next().unwrap_or_default();
    let is_source =
        regex!(r"(?i)\b(?:copy|see|from|add|include|import|drag)\W+(?:the\W+)?$").is_match(before);
    let is_placed = [before, after].into_iter().any(speaks_of_their_project);
    finding.code != "missing-name"
        && !is_source
        && (is_placed || regex!(r"(?i)\byour (?:own )?[`*]*$").is_match(before))
}

fn section_doubt(title: &str) -> Option<&'static str> {
    let past = regex!(
        r"(?i)^[^a-z]*(?:before|old|previously|migration|upgrading|change ?log|release notes|(?:version )?history)(?:\W*$| ?\()|\b(?:migration|upgrade) guide\b|\b(?:migrat|upgrad)(?:e|ing|ion) (?:from|to)\b|\bbreaking changes$|^(?:old|removed|previous) \w+$"
    );
    let future = regex!(r"(?i)^[^a-z]*(?:future (?:work|\w+ments)|planned\b|proposed\b|roadmap$)");
    past.is_match(title).then_some(PAST).or_else(|| future.is_match(title).then_some(FUTURE))
}

/// A doubt for each line of a code block. `lead` is the line that introduces it.
fn fence_doubts(fence: &[Line<'_>], lead: &str, is_for_users: bool) -> Vec<Option<&'static str>> {
    let opener = fence[0].text.trim();
    let language = fence_opener(opener).map_or("", |marks| opener[marks.len()..].trim());
    let announces_output = regex!(r"(?i)\b(?:output|prints|you(?: should| will|'ll) see)\b[^.]{0,30}:\W*$");
    let asks_to_run = regex!(r"(?i)\b(?:run|use|type|try|with)\W*$");
    let reports_a_run =
        regex!(r"(?i)\b(?:ha(?:ve|s) been|was|were) (?:created|generated|produced|measured|obtained|run)\b");
    let supposes = regex!(r"(?i)^\W*(?:consider|suppose|imagine|assum(?:e|ing)|given|(?:let's )?say)\b");
    let of_fence = if supposes.is_match(lead) {
        Some(EXAMPLE)
    } else if ["output", "log"].contains(&language)
        || (announces_output.is_match(lead) && !asks_to_run.is_match(lead))
    {
        Some(OUTPUT)
    } else if regex!(r"(?i)^\W*(?:before|old|previously)\b(?: \w+)?(?: \(.*\))?\W*$").is_match(lead)
        && !lead.to_lowercase().contains("ing")
        || reports_a_run.is_match(lead)
    {
        Some(PAST)
    } else {
        (is_for_users && speaks_of_their_project(lead) && !lead.to_lowercase().contains("copy"))
            .then_some(THEIRS)
    };
    let diagnostic = regex!(
        r#"^\s*(?:[\w./-]+:[0-9]+(?::[0-9]+)?:(?:\s|$)|--> \S+:[0-9]|at .*:[0-9]+:[0-9]+|File ".*", line )|(?:\b|T)[0-2][0-9]:[0-5][0-9]:[0-5][0-9]|\blevel=\w+ "#
    );
    let (mut has_prompt, mut is_continued) = (false, false);
    let doubt = |line: &Line<'_>| {
        let is_command = is_continued || regex!(r"^\s*[$➜❯] ").is_match(line.text);
        (has_prompt, is_continued) = (has_prompt || is_command, is_command && line.text.ends_with('\\'));
        if (has_prompt && !is_command && !line.text.trim_start().starts_with('#'))
            || diagnostic.is_match(line.text)
        {
            Some(OUTPUT)
        } else if language == "diff" && line.text.trim_start().starts_with('-') {
            Some(PAST)
        } else {
            of_fence
        }
    };
    fence.iter().map(doubt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn doubt(path: &str, text: &str) -> Option<&'static str> {
        let document = Page::parse(text);
        let found = document.lines.iter().find_map(|line| Some((*line, line.text.find("a/b.py")?)));
        let (line, at) = found.unwrap();
        Contexts::of(path, &document).doubt(&Finding::new("deleted-path", "").at(line, at..at + 6))
    }

    #[test]
    fn words_that_mean_another_time_or_place_are_doubted() {
        for (text, reason) in [
            ("```\n$ make\nwrote a/b.py\n```\n", OUTPUT),
            ("```\na/b.py:3: warning\n```\n", OUTPUT),
            ("**Before:**\n\n```\nrun a/b.py\n```\n", PAST),
            ("# Tool\n\n## Upgrading from 1.0\n\n### Files\n\nSee `a/b.py`.\n", PAST),
            ("```diff\n- a/b.py\n```\n", PAST),
            ("Create `a/b.py` in your project.\n", THEIRS),
            ("Do not wait for the retired `lint` job or `a/b.py`.\n", PAST),
            ("```\nts=2024-01-02T03:04:05Z caller=a/b.py:3\n```\n", OUTPUT),
            ("These figures were measured with:\n\n```\npython a/b.py\n```\n", PAST),
            ("Put this in your `a/b.py` file.\n", THEIRS),
            ("**Removed:**\n\n- `c`\n- `a/b.py`\n", PAST),
            ("> Applied edit to a/b.py\n", OUTPUT),
            ("[//]: # (see a/b.py)\n", "this is a comment, which no reader sees"),
            ("```\nI0830 12:52:58.739 a/b.py:17] Draining\n```\n", OUTPUT),
            ("- a/b.py (new)\n", FUTURE),
            ("```py\n# file: a/b.py\n```\n", EXAMPLE),
        ] {
            assert_eq!(doubt("README.md", text), Some(reason), "{text}");
        }
    }

    #[test]
    fn settings_in_the_users_manual_are_about_their_project() {
        let text = "```yaml\ninclude: a/b.py\n```\n";
        let pages = ["docs/guide.md", "docs/development/ci.md", "CONTRIBUTING.md"];
        assert_eq!(pages.map(|path| doubt(path, text)), [Some(THEIRS), None, None]);
        assert_eq!(doubt("docs/guide.md", "```yaml\n# We run a/b.py\n```\n"), None);
    }

    #[test]
    fn a_page_among_the_examples_is_one_unless_it_introduces_them() {
        let pages = ["examples/chat.md", "examples/README.md"];
        assert_eq!(pages.map(|path| doubt(path, "Edit `a/b.py`.\n")), [Some(EXAMPLE), None]);
    }

    #[test]
    fn commands_links_and_instructions_are_not() {
        for text in [
            "```\n$ make\nok\n$ python \\\n  a/b.py\n```\n",
            "## Before you start\n\nRun `a/b.py`.\n",
            "Before committing:\n\n```\npython a/b.py\n```\n",
            "# Tool\n\n## Upgrading from 1.0\n\n## Use\n\nRun `a/b.py`.\n",
            "# Migration guide\n\nRun [the script](a/b.py).\n",
            "Copy `a/b.py` into your project.\n",
            "To regenerate a deleted index:\n1. Run `a/b.py`.\n",
            "> Run `a/b.py` first.\n",
            "Removed:\n- `c`\n\nRun `a/b.py`.\n",
            "To see the output, run:\n\n```\npython a/b.py\n```\n",
        ] {
            assert_eq!(doubt("README.md", text), None, "{text}");
        }
        assert_eq!(doubt("CONTRIBUTING.md", "Run `a/b.py` in your repository.\n"), None);
    }
}
