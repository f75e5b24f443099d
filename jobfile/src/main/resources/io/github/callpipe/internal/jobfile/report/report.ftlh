<#-- A run's report. RunReportPage supplies the values, and this file's extension makes FreeMarker escape them. -->
<#-- Each column is a title and the class of its cells, separated by a bar. -->
<#macro table columns rows>
<table>
  <thead><tr><#list columns as column><th class="${column?keep_after('|')}">${column?keep_before('|')}</th></#list></tr></thead>
  <tbody>
  <#list rows as row>
    <tr><#list row as cell><td class="${columns[cell?index]?keep_after('|')}">${cell}</td></#list></tr>
  </#list>
  </tbody>
</table>
</#macro>
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title><#if isDryRun>Dry run<#else>Run</#if> of ${job}</title>
<style>
:root {
  color-scheme: light dark;
  --page: #fff; --line: #dfe3e8; --text: #1b2430; --quiet: #5a6573; --accent: #2563eb; --tint: #e8effe;
  --good: #14663a; --good-tint: #e4f5ea; --warn: #7d4e00; --warn-tint: #fdf2d9; --bad: #b42318; --bad-tint: #fdeceb;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #11151b; --line: #2c3541; --text: #e4e9ef; --quiet: #9ba7b5; --accent: #7aa7ff; --tint: #1f2e4d;
    --good: #7ddba3; --good-tint: #153224; --warn: #f0c674; --warn-tint: #382d12; --bad: #ff9d94; --bad-tint: #3f1d1b;
  }
}
body { max-width: 62rem; margin: 2rem auto; padding: 0 1.5rem; font: 15px/1.45 system-ui, sans-serif; color: var(--text); background: var(--page); }
h1 { margin: 0 0 .8rem; font-size: 1.5rem; overflow-wrap: anywhere; }
h2 { margin: 1.8rem 0 .4rem; font-size: 1.05rem; break-after: avoid; }
p { margin: .5rem 0; }
.verdict { padding: .6rem .9rem; border-left: 4px solid; white-space: pre-wrap; overflow-wrap: anywhere; }
.good { color: var(--good); background: var(--good-tint); }
.warn { color: var(--warn); background: var(--warn-tint); }
.bad { color: var(--bad); background: var(--bad-tint); }
.quiet, th, dt, figcaption { color: var(--quiet); }
dl { margin: 0; }
dd { margin: 0; overflow-wrap: anywhere; }
.facts { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.2rem; margin-top: 1rem; }
.outcomes { display: flex; flex-wrap: wrap; gap: .5rem 1.4rem; align-items: end; }
.outcomes div { text-align: right; }
.outcomes dd { font-size: 1.6rem; font-variant-numeric: tabular-nums; }
.outcomes div + div dd::before { content: "+"; margin: 0 1.4rem 0 0; color: var(--quiet); }
.outcomes div:nth-child(2) dd::before { content: "="; }
section { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-size: .85rem; font-weight: 600; white-space: nowrap; }
tr, figure { break-inside: avoid; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.short { white-space: nowrap; }
.first { min-width: 6.5rem; }
td.text { white-space: pre-wrap; overflow-wrap: anywhere; }
td.code { font: .8rem/1.7 ui-monospace, Menlo, Consolas, monospace; overflow-wrap: anywhere; }
figure { margin: 0; font-size: .85rem; color: var(--quiet); }
svg { display: block; width: 100%; height: 9rem; border-top: 1px dashed var(--line); }
polygon { fill: var(--tint); stroke: var(--accent); stroke-width: 1.5; vector-effect: non-scaling-stroke; }
figcaption { display: flex; justify-content: space-between; }
@media print {
  body { max-width: none; margin: 0; padding: 0; font-size: 9pt; }
  section { overflow: visible; }
}
</style>
</head>
<body>
<h1><#if isDryRun>Dry run<#else>Run</#if> of ${job}</h1>
<p class="verdict ${tone}"><strong>${verdict}</strong><#if error??>
${error}</#if></p>
<dl class="facts">
<#list facts as fact>
  <dt>${fact[0]}</dt><dd>${fact[1]}</dd>
</#list>
</dl>

<section>
<h2>Rows</h2>
<dl class="outcomes">
<#list ["in the input", "done", "rejected", "skipped", "not run"] as label>
  <div><dt>${label}</dt><dd>${outcomes[label?index]}</dd></div>
</#list>
</dl>
<#if keptFromStep??><p>Of the rows done, a condition kept ${keptFromStep} from a step.</p></#if>
<#if withoutOutput??><p>Of the rows done, ${withoutOutput} gave no output.</p></#if>
<#if inDoubt??><p>Of the rows not run, ${inDoubt} may have left work in the database.</p></#if>
</section>

<#if sums?has_content>
<section>
<h2>Control totals</h2>
<@table ["Field|text", "Read|number", "Done|number", "Rejected|number", "Skipped|number", "Not run|number", "Values that are not numbers|number"] sums/>
</section>
</#if>

<#if causes?has_content || otherRejects??>
<section>
<h2>Why rows were rejected</h2>
<#if causes?has_content><@table ["Rows|number", "First at|first", "SQLSTATE|short", "Message of the first|text"] causes/></#if>
<#if otherRejects??><p class="quiet">The causes of ${otherRejects} are only in the rejects.</p></#if>
</section>
</#if>

<#if isDryRun>
<section>
<h2>What a real run would change</h2>
<#if !effects??>
<p>This is unknown, because the database did not count the changed rows.</p>
<#elseif !effects?has_content>
<p>It would change no rows.</p>
<#else>
<@table ["Table|text", "Inserted|number", "Updated|number", "Deleted|number"] effects/>
<#if areUpperBounds><p class="quiet">These are upper bounds, since they may include work that was rolled back.</p></#if>
</#if>
</section>
</#if>

<#if inputs?has_content>
<section>
<h2>Input</h2>
<@table ["Name|text", "SHA-256|code", "Read by run|number"] inputs/>
</section>
</#if>

<section>
<h2>Runs</h2>
<@table ["Run|number", "Started|", "Database user|", "Purpose|", "End|", "Time|number", "Done|number", "Rejected|number"] runs/>
</section>

<#if chart??>
<section>
<h2>Rate of the last run</h2>
<figure>
  <div>${chart[1]}</div>
  <svg viewBox="0 0 1000 200" preserveAspectRatio="none" role="img" aria-label="Rows per second over time, up to ${chart[1]}"><polygon points="${chart[0]}"/></svg>
  <figcaption><span>0 s</span><span>${chart[2]}</span></figcaption>
</figure>
</section>
</#if>
</body>
</html>
