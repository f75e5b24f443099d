package io.github.callpipe.internal.cli;

import java.util.ArrayList;
import java.util.LinkedHashMap;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.github.callpipe.internal.config.Key;
import io.github.callpipe.internal.config.Settings;
import io.github.callpipe.internal.shared.Problem;
import io.github.callpipe.internal.shared.Secrets;
import io.github.callpipe.internal.shared.Words;
import java.util.Arrays;
import java.util.HashMap;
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
final class Commands {
    private static final int HELP_WIDTH = 110;

    /** The help of a command that runs a job begins with these flags. */
private static final List<Key> COMMON_KEYS = List.of(Key.DB, Key.IN, Key.OUT, Key.REJECTS, Key.SQL, Key.MAP, Key.ARG, Key.DRY_RUN, Key.RESUME, Key.RETRY_REJECTS);

private Commands() {}

    /** Returns null if the user asked for the help or the version, which has then been printed. */
    static @Nullable Request parse(String[] arguments, Terminal terminal) {
        String first = arguments.length == 0 ? "" : arguments[0];
        if (first.equals("--version") || first.equals("-V")) {
            terminal.print("callpipe " + version() + "\n");
            return null;
        }
        if (first.equals("--help") || first.equals("-h") || first.equals("help")) {
            terminal.print(arguments.length > 1 ? help(action(arguments[1])) : overview());
            return null;
        }
        if (first.isEmpty()) {
            throw Problem.refused("Which command?\n\n" + overview().stripTrailing());
        }
        Action action = action(first);
        ParseResult parsed;
        try {
            parsed = commandLine(action, false).parseArgs(Arrays.copyOfRange(arguments, 1, arguments.length));
        } catch (ParameterException e) {
            throw Problem.refused(complaint(e, action) + "\n`callpipe " + action.word() + " --help` shows the flags.");
        }
        if (parsed.isUsageHelpRequested()) {
            terminal.print(help(action));
            return null;
        }
        return request(action, parsed);
    }

    static String version() {
        return requireNonNullElse(Commands.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** Returns the last value of a flag, or null if the flag is absent. The arguments need not form a valid command. */
    static @Nullable String glimpse(Key key, List<String> words) {
        List<String> split = split(words);
        int flag = split.lastIndexOf(key.flag());
        return flag >= 0 && flag + 1 < split.size() ? split.get(flag + 1) : null;
    }

    /** Returns the arguments with each {@code --flag=value} split into two arguments. */
    static List<String> split(List<String> words) {
        return words.stream()
                .flatMap(word -> Stream.of(word.startsWith("--") ? word.split("=", 2) : new String[] {word}))
                .toList();
    }

    private static Action action(String word) {
        List<Action> actions = List.of(Action.values());
        return actions.stream()
                .filter(action -> action.word().equals(word))
                .findFirst()
                .orElseThrow(() -> Problem.refused((word.startsWith("-")
                                ? "The command comes first, before " + word.replaceFirst("(?s)=.*", "") + "."
                                : "There is no command " + Words.quoted(Secrets.hide(word)) + ".")
                        + Words.nearest(word, actions, Action::word).stream()
                                .limit(1)
                                .map(action -> " Did you mean " + action.word() + "?")
                                .collect(joining())
                        + " The commands are "
                        + actions.stream().map(Action::word).collect(joining(", ")) + "."));
    }

    private static String complaint(ParameterException error, Action action) {
        if (error instanceof UnmatchedArgumentException unmatched && unmatched.isUnknownOption()) {
            // Only the flag is shown, because its value might be a password.
            String flag = unmatched.getUnmatched().get(0).replaceFirst("(?s)=.*", "");
            List<Key> near = Words.nearest(
                    flag.replaceFirst("^-+", ""),
                    Stream.of(Key.values()).filter(action::takes).toList(),
                    Key::word);
            return action.word() + " has no flag " + flag + "."
                    + (near.isEmpty() ? "" : " Did you mean " + near.get(0).flag() + "?");
        }
        return Secrets.hide(String.valueOf(error.getMessage()));
    }

    private static Request request(Action action, ParseResult parsed) {
        Settings settings = new Settings();
        for (Key key : Key.values()) {
            OptionSpec option = parsed.matchedOption(key.flag());
            if (option != null && action.takes(key)) {
                (key.form() == Key.Form.SWITCH
                                ? List.of(String.valueOf(option.<Boolean>getValue()))
                                : option.originalStringValues())
                        .forEach(text -> settings.add(key, text));
            }
        }
        Map<String, List<String>> options = new HashMap<>();
        parsed.matchedOptions().forEach(option -> options.put(option.longestName(), option.originalStringValues()));
        return new Request(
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
    static CommandLine commandLine(Action action, boolean grouped) {
        CommandSpec spec = CommandSpec.create().name(action.word());
        if (!action.operand.isEmpty()) {
            spec.addPositional(PositionalParamSpec.builder()
                    .index(action.operand.endsWith("...") ? "0..*" : "0")
                    .paramLabel(action.operand)
                    .arity(action.operand.endsWith("...") ? "1..*" : action.needsOperand ? "1" : "0..1")
                    .required(action.needsOperand)
                    .type(action.operand.endsWith("...") ? String[].class : String.class)
                    .hidden(grouped)
                    .build());
        }
        List<OptionSpec> own = new ArrayList<>();
action.options().forEach((usage, help) -> own.add(option(usage.replaceFirst(" .*", ""), usage.replaceAll("^\\S+ ?|\\.{3}$", ""), usage.endsWith("..."), help)));
own.add(OptionSpec.builder("--debug").type(boolean.class).description("Shows stack traces.").build());
own.add(OptionSpec.builder("-h", "--help").usageHelp(true).description("Shows this help.").build());
List<Key> common = action.takes(Key.IN) ? COMMON_KEYS : List.of();
Map<String, List<OptionSpec>> sections = new LinkedHashMap<>();
sections.put(common.isEmpty() ? "Flags" : "Most runs need only these flags", common.isEmpty() ? own : options(action, common.stream()));
for (Key.Group group : Key.Group.values()) {
    sections.put(group.name().charAt(0) + Words.lower(group.name().substring(1)),
        options(action, Stream.of(Key.values()).filter(key -> key.group() == group && !common.contains(key))));
}
sections.put("Other", common.isEmpty() ? List.of() : own);
sections.forEach((heading, options) -> {
    if (!grouped) {
        options.forEach(spec::addOption);
    } else if (!options.isEmpty()) {
        ArgGroupSpec.Builder section = ArgGroupSpec.builder().validate(false).order(spec.argGroups().size()).heading((spec.argGroups().isEmpty() ? "" : "%n") + heading + ":%n");
        options.forEach(section::addArg);
        spec.addArgGroup(section.build());
    }
});
// Arguments are taken literally: neither @file nor ${name} is expanded.
        return new CommandLine(spec).setExpandAtFiles(false).setInterpolateVariables(false);
    }

    private static List<OptionSpec> options(Action action, Stream<Key> keys) {
return keys.filter(action::takes).map(Commands::option).toList();
}

private static OptionSpec option(Key key) {
        return option(key.flag(), key.label(), key.form().repeats(), key.help());
    }

    /** Builds a picocli option. An empty label makes the option a switch, which takes no value. */
    private static OptionSpec option(String flag, String label, boolean repeats, String help) {
        OptionSpec.Builder option = OptionSpec.builder(flag).description(help);
        return (label.isEmpty()
                        ? option.type(boolean.class)
                        : option.paramLabel(label).arity("1").type(repeats ? String[].class : String.class))
                .build();
    }

    private static String help(Action action) {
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

    private static String synopsis(Action action) {
        return (action.word() + " "
                        + (action.needsOperand || action.operand.isEmpty()
                                ? action.operand
                                : "[" + action.operand + "]"))
                .strip();
    }

    private static String overview() {
        return "Callpipe calls a stored procedure, a function or an SQL script for every row, and gives the rows back with the results.\n\nCommands:\n"
                + Stream.of(Action.values())
                        .map(action -> String.format("  %-21s%s\n", synopsis(action), action.help))
                        .collect(joining())
                + "\nExamples:\n"
                + Stream.of(Action.values())
                        .map(action ->
                                "  " + action.examples.lines().findFirst().orElseThrow() + "\n")
                        .collect(joining())
                + "\n`callpipe COMMAND --help` shows a command's flags, and `callpipe --version` the version.\n"
                + "Exit codes: 0 done, 1 failed, 2 refused before anything ran, 3 done with rejects, 130 stopped.\n";
    }
}
