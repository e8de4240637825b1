//! `index.html`: one file that needs no network. The totals are markup; a script draws the rest from embedded data.

mod data;

use std::io::{self, Write};

use askama::Template;

use super::compare::Changes;
use super::render::{remarks, status, totals};
use super::{Report, Tally, Verdict};

const MOST_REMARKS: usize = 200;

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{{ status }} · casejudge</title>
<style>{{ style|safe }}</style>
</head>
<body>
<header>
<p class="brand">casejudge report</p>
<h1 class="{% if is_good %}good{% else %}bad{% endif %}">{% if is_good %}✓{% else %}✗{% endif %} {{ status }}</h1>
<p>{{ totals }}</p>
<div class="bar" aria-hidden="true">
{%- for (verdict, count) in counts %}<span class="{{ verdict }}" style="flex-grow:{{ count }}">{{ verdict }}</span>{% endfor -%}
</div>
{% if let Some(line) = changes %}<p><strong>Against the baseline:</strong> {{ line }}</p>{% endif %}
<div id="changes"></div>
{% if !remarks.is_empty() %}<ul class="remarks">
{%- for (label, remark) in remarks %}<li><strong>{{ label }}:</strong> {{ remark }}</li>{% endfor -%}
</ul>{% endif %}
{% if !left_out.is_empty() %}<p id="left-out">{{ left_out }}</p>{% endif %}
</header>
<noscript><p>The cases need JavaScript. Without it, read summary.md and the files in diffs/.</p></noscript>
<main>
<section id="cases" aria-label="Cases"></section>
<section id="detail" aria-label="Details" tabindex="-1"></section>
<section id="times" aria-label="Time against the limit"></section>
</main>
<script type="application/json" id="data">{{ data|safe }}</script>
<script>{% for script in scripts %}{{ script|safe }}{% endfor %}</script>
</body>
</html>
"#
)]
struct Page {
    is_good: bool,
    status: &'static str,
    totals: String,
    counts: Vec<(Verdict, usize)>,
    changes: Option<String>,
    remarks: Vec<(&'static str, String)>,
    left_out: String,
    data: String,
    style: &'static str,
    scripts: [&'static str; 5],
}

pub(super) fn write(report: &Report, changes: Option<&Changes>, output: &mut impl Write) -> io::Result<()> {
    let (data, mut left_out) = data::collect(report, changes);
    let mut remarks = remarks(report);
    if remarks.len() > MOST_REMARKS {
        left_out.push(format!("{} remarks", remarks.len() - MOST_REMARKS));
        remarks.truncate(MOST_REMARKS);
    }
    remarks.iter_mut().for_each(|(_, remark)| remark.truncate(remark.floor_char_boundary(500)));
    let (is_good, status) = status(report, changes);
    let page = Page {
        is_good,
        status,
        totals: totals(report),
        counts: Tally::of(&report.results).present().collect(),
        changes: changes.map(Changes::one_line),
        remarks,
        left_out: match &left_out[..] {
            [] => String::new(),
            parts => {
                format!("Left out to keep this page small: {}. See report.json and diffs/.", parts.join("; "))
            }
        },
        data,
        style: include_str!("style.css"),
        scripts: [
            include_str!("dom.js"),
            include_str!("pictures.js"),
            include_str!("detail.js"),
            include_str!("chart.js"),
            include_str!("page.js"),
        ],
    };
    page.write_into(output)
}
