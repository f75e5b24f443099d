package io.github.callpipe.internal.step;

import static java.util.Objects.requireNonNullElse;

import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.internal.job.ScriptSpec;
import io.github.callpipe.internal.row.Input;
import io.github.callpipe.internal.shared.BadValue;
import io.github.callpipe.internal.shared.NameMatch;
import io.github.callpipe.internal.shared.Setting;
import io.github.callpipe.internal.shared.Text;
import io.github.callpipe.internal.shared.Words;
import io.github.callpipe.internal.sql.Syntax;
import io.github.callpipe.internal.value.Converter;
import io.github.callpipe.internal.value.Literals;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Supplies the script for each row. */
interface ScriptSource {
    /**
     * Returns the row's script.
     *
     * @throws BadValue if the row has no script that can run
     */
    Script of(Input row);

    /** Returns a source that reads each row's own script from a field, or from the file that the field names. */
    static ScriptSource fromField(ScriptSpec spec, List<Field> fields, Set<Syntax> syntax) {
        int place =
                NameMatch.field(Text.of(Setting.SQL_FIELD, " " + spec.field()), String.valueOf(spec.field()), fields);
        Converter text = new Converter(fields.get(place).type(), Type.TEXT, new Literals() {});
        return row -> {
            String value = requireNonNullElse((String) text.convert(row.values()[place]), "");
            if (spec.files() == null || value.isBlank()) {
                return Script.parse(value, spec.single(), syntax, "");
            }
            try {
                return Script.parse(read(value.strip(), spec.files()), spec.single(), syntax, value.strip());
            } catch (BadValue e) {
                throw e.at(value.strip());
            }
        };
    }

    private static String read(String name, ScriptSpec.Folders folders) {
        try {
            Path allowed = folders.allowed().toRealPath();
            Path beside = folders.start().toRealPath().resolve(name).normalize();
            Path file = (beside.startsWith(allowed) && Files.exists(beside)) || !Files.exists(allowed.resolve(name))
                    ? beside
                    : allowed.resolve(name).normalize();
            // The path is checked both before and after links are followed, so that nothing is revealed about files
            // outside the folder.
            if (!file.startsWith(allowed) || !file.toRealPath().startsWith(allowed)) {
                throw BadValue.of("the file is outside " + allowed).with(Setting.SQL_DIR.set("allow another folder"));
            }
            if (!Files.isRegularFile(file) || Files.size(file) > Script.MAX_LENGTH) {
                throw BadValue.of("it is no file of at most " + (Script.MAX_LENGTH >> 20) + " MiB");
            }
            return Files.readString(file).replaceFirst("^\uFEFF", "");
        } catch (CharacterCodingException e) {
            throw BadValue.of("the file is not UTF-8 text");
        } catch (IOException | InvalidPathException e) {
            throw BadValue.of(Words.cause(e));
        }
    }
}
