package io.github.callpipe.internal.codegen;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeName;
import com.palantir.javapoet.TypeSpec;
import io.github.callpipe.SqlSyntax;
import io.github.callpipe.catalog.Field;
import io.github.callpipe.catalog.Type;
import io.github.callpipe.catalog.Type.Kind;
import io.github.callpipe.internal.shared.Problem;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;

/**
 * Generates the Java records. It chooses the Java type for each SQL type, and generates the code that converts the
 * values.
 */
final class Records {
    /** The JVM does not allow a constructor to have more parameters than this. */
    private static final int MOST_COMPONENTS = 254;

    /** Generated code uses these names without a package, so a generated type must not shadow them. */
    private static final List<String> JAVAS_OWN = List.of(
            "object", "string", "integer", "long", "float", "double", "boolean", "number", "class", "record", "var");

    /**
     * A generated record class.
     *
     * @param fields the record's fields, each named by the key that its value has in a row
     */
    record Shape(ClassName name, List<Field> fields, List<String> components) {}

    private final Style style;
    private final Set<String> taken = new HashSet<>(JAVAS_OWN);
    private final Map<String, Shape> defined = new HashMap<>();
    private final List<TypeSpec> specs = new ArrayList<>();
    private final ClassName values;
    private final TypeSpec.Builder converters;

    Records(Style style) {
        this.style = style;
        this.values = claim(style.prefix() + "Values");
        this.converters = Helpers.start(values);
    }

    ClassName claim(String name) {
        return ClassName.get(style.packageName(), Style.claim(name, taken));
    }

    ClassName values() {
        return values;
    }

    List<TypeSpec> specs() {
        return Stream.concat(specs.stream(), Stream.of(converters.build())).toList();
    }

    /**
     * Returns the parts of a composite type's name in the database. Returns an empty list for other types, such as a
     * routine's anonymous list of columns.
     */
    static List<String> path(Type type) {
        return type.kind() == Kind.COMPOSITE
                        && type.sql().matches("(?s)[\"\\[].*")
                        && !type.attributes().isEmpty()
                ? SqlSyntax.nameParts(type.sql())
                : List.of();
    }

    /** Returns the record for a user-defined type, and generates the record on first use. */
    Shape of(Type composite) {
        Shape shape = defined.get(composite.sql());
        if (shape == null) {
            shape = add(
                    style.type(path(composite), ""),
                    "The type " + String.join(".", path(composite)),
                    composite.attributes(),
                    Field.names(composite.attributes()));
            defined.put(composite.sql(), shape);
        }
        return shape;
    }

    /**
     * Generates a record and the methods that convert it.
     *
     * @param labels the SQL names that the components are named after
     */
    Shape add(String name, String about, List<Field> fields, List<String> labels) {
        if (fields.size() > MOST_COMPONENTS) {
            throw Problem.refused(
                    about + " has " + fields.size() + " values, and a Java record can hold " + MOST_COMPONENTS + ".");
        }
        Set<String> used = new HashSet<>();
        Shape shape = new Shape(
                claim(name),
                fields,
                labels.stream()
                        .map(label -> Style.claim(style.member(List.of(label)), used))
                        .toList());
        TypeSpec.Builder record = TypeSpec.recordBuilder(shape.name())
                .addModifiers(Modifier.PUBLIC)
                .addJavadoc("$L.\n", Style.javadoc(about));
        MethodSpec.Builder constructor = MethodSpec.constructorBuilder();
        for (int i = 0; i < fields.size(); i++) {
            Type type = fields.get(i).type();
            constructor.addParameter(javaType(type), shape.components().get(i));
            record.addJavadoc(
                    "$L@param $L $L\n",
                    i == 0 ? "\n" : "",
                    shape.components().get(i),
                    Style.javadoc(labels.get(i) + " " + type.name()));
        }
        specs.add(record.recordConstructor(constructor.build()).build());
        converters.addMethod(reader(shape)).addMethod(writer(shape));
        return shape;
    }

    private TypeName javaType(Type type) {
        if (type.kind() == Kind.ARRAY) {
            return list(javaType(type.element()));
        } else if (type.kind() == Kind.COMPOSITE) {
            return path(type).isEmpty() ? Helpers.MAP : of(type).name();
        }
        return TypeName.get(
                switch (type.kind()) {
                    case BOOLEAN -> Boolean.class;
                    case INTEGER ->
                        integer(type.size() == Type.OPEN ? Long.SIZE : type.size() + (type.unsigned() ? 1 : 0));
                    case DECIMAL -> BigDecimal.class;
                    case REAL -> Float.class;
                    case DOUBLE -> Double.class;
                    case BINARY -> byte[].class;
                    case DATE -> LocalDate.class;
                    case TIME -> LocalTime.class;
                    case TIME_WITH_ZONE -> OffsetTime.class;
                    case TIMESTAMP -> LocalDateTime.class;
                    case TIMESTAMP_WITH_ZONE -> OffsetDateTime.class;
                    case ANY, DATE_OR_TIMESTAMP -> Object.class;
                    default -> String.class;
                });
    }

    private static Class<?> integer(int bits) {
        return bits <= Integer.SIZE ? Integer.class : bits <= Long.SIZE ? Long.class : BigInteger.class;
    }

    static TypeName list(TypeName element) {
        return ParameterizedTypeName.get(ClassName.get(List.class), element);
    }

    /** Returns the expression that converts a value in a row to its Java type. */
    private CodeBlock read(Type type, CodeBlock value, int depth) {
        if (type.kind() == Kind.ARRAY) {
            return CodeBlock.of(
                    "list($L, item$L -> $L)",
                    value,
                    depth,
                    read(type.element(), CodeBlock.of("item$L", depth), depth + 1));
        } else if (type.kind() == Kind.COMPOSITE) {
            return CodeBlock.of("$L($L)", path(type).isEmpty() ? "map" : readerName(of(type)), value);
        }
        return CodeBlock.of("as($L, $T.class)", value, javaType(type));
    }

    private CodeBlock write(Type type, CodeBlock value, int depth) {
        if (type.kind() == Kind.ARRAY && !type.attributes().isEmpty()) {
            return CodeBlock.of(
                    "each($L, item$L -> $L)",
                    value,
                    depth,
                    write(type.element(), CodeBlock.of("item$L", depth), depth + 1));
        }
        return path(type).isEmpty() ? value : CodeBlock.of("write($L)", value);
    }

    static String readerName(Shape shape) {
        return "read" + shape.name().simpleName();
    }

    private MethodSpec reader(Shape shape) {
        CodeBlock arguments = shape.fields().stream()
                .map(field -> read(field.type(), CodeBlock.of("field(row, $S)", field.name()), 1))
                .collect(CodeBlock.joining(",\n"));
        return MethodSpec.methodBuilder(readerName(shape))
                .addModifiers(Modifier.STATIC)
                .returns(shape.name())
                .addParameter(Object.class, "row")
                .addStatement(
                        "return row == null ? null : new $T($L$L)",
                        shape.name(),
                        shape.fields().isEmpty() ? "" : "\n",
                        arguments)
                .build();
    }

    private MethodSpec writer(Shape shape) {
        MethodSpec.Builder method = MethodSpec.methodBuilder("write")
                .addModifiers(Modifier.STATIC)
                .returns(Helpers.MAP)
                .addParameter(shape.name(), "value")
                .beginControlFlow("if (value == null)")
                .addStatement("return null")
                .endControlFlow()
                .addStatement("$T row = new $T<>()", Helpers.MAP, LinkedHashMap.class);
        for (int i = 0; i < shape.fields().size(); i++) {
            Field field = shape.fields().get(i);
            method.addStatement(
                    "row.put($S, $L)",
                    field.name(),
                    write(
                            field.type(),
                            CodeBlock.of("value.$L()", shape.components().get(i)),
                            1));
        }
        return method.addStatement("return row").build();
    }
}
