package io.github.callpipe.internal.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.jobfile.settings.JobKey;
import io.github.callpipe.internal.jobfile.settings.JobSettings;
import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Secrets;
import io.github.callpipe.internal.message.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgGroupSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Reads the command line, and prints the help. */
final class CommandLineParser {
    private static final int HELP_WIDTH = 110;

    /** The help of a command that runs a job begins with these flags. */
    private static final List<JobKey> COMMON_KEYS = List.of(
            JobKey.DB,
            JobKey.IN,
            JobKey.OUT,
            JobKey.REJECTS,
            JobKey.SQL,
            JobKey.MAP,
            JobKey.ARG,
            JobKey.DRY_RUN,
            JobKey.RESUME,
            JobKey.RETRY_REJECTS);

    private CommandLineParser() {}

    /** Returns null if the user asked for the help or the version, which has then been printed. */
    static @Nullable ParsedCommand parse(String[] arguments, Terminal terminal) {
        String first = arguments.length == 0 ? "" : arguments[0];
        if (first.equals("--version") || first.equals("-V")) {
            terminal.print("callpipe " + version() + "\n");
            return null;
        }
        if (first.equals("--help") || first.equals("-h") || first.equals("help")) {
            terminal.print(arguments.length > 1 ? help(findSubcommand(arguments[1])) : overview());
            return null;
        }
        if (first.isEmpty()) {
            throw JobErrors.refused("Which command?\n\n" + overview().stripTrailing());
        }
        Subcommand action = findSubcommand(first);
        ParseResult parsed;
        try {
            parsed = commandLine(action, false).parseArgs(Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (ParameterException e) {
            throw JobErrors.refused(describeUsageError(e, action) + "\n`callpipe " + action.commandName()
                    + " --help` shows the flags.");
        }
        if (parsed.isUsageHelpRequested()) {
            terminal.print(help(action));
            return null;
        }
        return toParsedCommand(action, parsed);
    }

    static String version() {
        return requireNonNullElse(CommandLineParser.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** Returns the last value of a flag, or null if the flag is absent. The arguments need not form a valid command. */
    static @Nullable String peekFlagValue(JobKey key, List<String> words) {
        List<String> split = splitFlagsFromValues(words);
        int flag = split.lastIndexOf(key.flag());
        return flag >= 0 && flag + 1 < split.size() ? split.get(flag + 1) : null;
    }

    /** Returns the arguments with each {@code --flag=value} split into two arguments. */
    static List<String> splitFlagsFromValues(List<String> words) {
        return words.stream()
                .flatMap(word -> Stream.of(word.startsWith("--") ? word.split("=", 2) : new String[] {word}))
                .toList();
    }

    private static Subcommand findSubcommand(String word) {
        List<Subcommand> actions = List.of(Subcommand.values());
        return actions.stream()
                .filter(action -> action.commandName().equals(word))
                .findFirst()
                .orElseThrow(() -> JobErrors.refused((word.startsWith("-")
                                ? "The command comes first, before " + word.replaceFirst("(?s)=.*", "") + "."
                                : "There is no command " + Words.quoted(Secrets.hide(word)) + ".")
                        + Words.nearest(word, actions, Subcommand::commandName).stream()
                                .limit(1)
                                .map(action -> " Did you mean " + action.commandName() + "?")
                                .collect(joining())
                        + " The commands are "
                        + actions.stream().map(Subcommand::commandName).collect(joining(", ")) + "."));
    }

    private static String describeUsageError(ParameterException error, Subcommand action) {
        if (error instanceof UnmatchedArgumentException unmatched && unmatched.isUnknownOption()) {
            // Only the flag is shown, because its value might be a password.
            String flag = unmatched.getUnmatched().get(0).replaceFirst("(?s)=.*", "");
            List<JobKey> near = Words.nearest(
                    flag.replaceFirst("^-+", ""),
                    Stream.of(JobKey.values()).filter(action::acceptsFlag).toList(),
                    JobKey::keyName);
            return action.commandName() + " has no flag " + flag + "."
                    + (near.isEmpty() ? "" : " Did you mean " + near.get(0).flag() + "?");
        }
        return Secrets.hide(String.valueOf(error.getMessage()));
    }

    private static ParsedCommand toParsedCommand(Subcommand action, ParseResult parsed) {
        JobSettings settings = new JobSettings();
        for (JobKey key : JobKey.values()) {
            OptionSpec option = parsed.matchedOption(key.flag());
            if (option != null && action.acceptsFlag(key)) {
                (key.valueType() == JobKey.ValueType.SWITCH
                                ? List.of(String.valueOf(option.<Boolean>getValue()))
                                : option.originalStringValues())
                        .forEach(text -> settings.add(key, text));
            }
        }
        Map<String, List<String>> options = new HashMap<>();
        parsed.matchedOptions().forEach(option -> options.put(option.longestName(), option.originalStringValues()));
        return new ParsedCommand(
                action,
                parsed.matchedPositionalsSet().stream()
                        .flatMap(operand -> operand.originalStringValues().stream())
                        .toList(),
                settings,
                options);
    }

    /**
     * Builds the picocli model of a subcommand.
     *
     * @param grouped whether to put the flags under headings, which only the help needs
     */
    static CommandLine commandLine(Subcommand action, boolean grouped) {
        CommandSpec spec = CommandSpec.create().name(action.commandName());
        if (!action.operandLabel.isEmpty()) {
            spec.addPositional(PositionalParamSpec.builder()
                    .index(action.operandLabel.endsWith("...") ? "0..*" : "0")
                    .paramLabel(action.operandLabel)
                    .arity(action.operandLabel.endsWith("...") ? "1..*" : action.needsOperand ? "1" : "0..1")
                    .required(action.needsOperand)
                    .type(action.operandLabel.endsWith("...") ? String[].class : String.class)
                    .hidden(grouped)
                    .build());
        }
        List<OptionSpec> own = new ArrayList<>();
        action.commandOnlyFlags()
                .forEach((usage, help) -> own.add(option(
                        usage.replaceFirst(" .*", ""),
                        usage.replaceAll("^\\S+ ?|\\.{3}$", ""),
                        usage.endsWith("..."),
                        help)));
        own.add(OptionSpec.builder("--debug")
                .type(boolean.class)
                .description("Shows stack traces.")
                .build());
        own.add(OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Shows this help.")
                .build());
        List<JobKey> common = action.acceptsFlag(JobKey.IN) ? COMMON_KEYS : List.of();
        Map<String, List<OptionSpec>> sections = new LinkedHashMap<>();
        sections.put(
                common.isEmpty() ? "Flags" : "Most runs need only these flags",
                common.isEmpty() ? own : options(action, common.stream()));
        for (JobKey.Group group : JobKey.Group.values()) {
            sections.put(
                    group.name().charAt(0) + Words.lower(group.name().substring(1)),
                    options(
                            action,
                            Stream.of(JobKey.values()).filter(key -> key.group() == group && !common.contains(key))));
        }
        sections.put("Other", common.isEmpty() ? List.of() : own);
        sections.forEach((heading, options) -> {
            if (!grouped) {
                options.forEach(spec::addOption);
            } else if (!options.isEmpty()) {
                ArgGroupSpec.Builder section = ArgGroupSpec.builder()
                        .validate(false)
                        .order(spec.argGroups().size())
                        .heading((spec.argGroups().isEmpty() ? "" : "%n") + heading + ":%n");
                options.forEach(section::addArg);
                spec.addArgGroup(section.build());
            }
        });
        // Arguments are taken literally: neither @file nor ${name} is expanded.
        return new CommandLine(spec).setExpandAtFiles(false).setInterpolateVariables(false);
    }

    private static List<OptionSpec> options(Subcommand action, Stream<JobKey> keys) {
        return keys.filter(action::acceptsFlag).map(CommandLineParser::option).toList();
    }

    private static OptionSpec option(JobKey key) {
        return option(key.flag(), key.label(), key.valueType().isRepeatable(), key.help());
    }

    /** Builds a picocli option. An empty label makes the option a switch, which takes no value. */
    private static OptionSpec option(String flag, String label, boolean repeats, String help) {
        OptionSpec.Builder option = OptionSpec.builder(flag).description(help);
        return (label.isEmpty()
                        ? option.type(boolean.class)
                        : option.paramLabel(label).arity("1").type(repeats ? String[].class : String.class))
                .build();
    }

    private static String help(Subcommand action) {
        CommandLine command = commandLine(action, true)
                .setSeparator(" ")
                .setUsageHelpWidth(HELP_WIDTH)
                .setUsageHelpLongOptionsMaxWidth(32);
        command.getCommandSpec()
                .usageMessage()
                .customSynopsis("callpipe " + synopsis(action) + " [FLAG]...")
                .description("", action.help, "", "Examples:", action.examples.indent(2))
                .sortOptions(false);
        return command.getUsageMessage(CommandLine.Help.Ansi.OFF);
    }

    private static String synopsis(Subcommand action) {
        return (action.commandName() + " "
                        + (action.needsOperand || action.operandLabel.isEmpty()
                                ? action.operandLabel
                                : "[" + action.operandLabel + "]"))
                .strip();
    }

    private static String overview() {
        return "Callpipe calls a stored procedure, a function or an SQL script for every row, and gives the rows back with the results.\n\nCommands:\n"
                + Stream.of(Subcommand.values())
                        .map(action -> String.format("  %-21s%s\n", synopsis(action), action.help))
                        .collect(joining())
                + "\nExamples:\n"
                + Stream.of(Subcommand.values())
                        .map(action ->
                                "  " + action.examples.lines().findFirst().orElseThrow() + "\n")
                        .collect(joining())
                + "\n`callpipe COMMAND --help` shows a command's flags, and `callpipe --version` the version.\n"
                + "Exit codes: 0 done, 1 failed, 2 refused before anything ran, 3 done with rejects, 130 stopped.\n";
    }
}
