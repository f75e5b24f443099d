package io.github.callpipe.testkit;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.ObjectStreamClass;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Writes the public API of compiled classes as Java without bodies. scripts/renew-api runs this file by itself. */
public final class Signatures {
    private static final String BODY = " { throw null; }";

    private Signatures() {}

    /** Takes a folder of classes, which must be on the class path, and the folder to write to. */
    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        write(Path.of(arguments[0]), Path.of(arguments[1]), Signatures.class.getClassLoader());
    }

    public static void write(Path classes, Path sources, ClassLoader loader)
            throws IOException, ClassNotFoundException {
        for (String file : outsideInternal(classes)) {
            Class<?> type = Class.forName(file.replaceFirst("\\.class$", "").replace('/', '.'), false, loader);
            if (type.getEnclosingClass() == null && isApi(type.getModifiers())) {
                Path source = sources.resolve(file.replaceFirst("\\.class$", ".java"));
                Files.createDirectories(source.getParent());
                Files.writeString(
                        source,
                        "// Written by scripts/renew-api. Do not edit.\npackage " + type.getPackageName() + ";\n\n"
                                + declaration(type));
            }
        }
    }

    /** The class files of a folder, named as in a jar. */
    static List<String> outsideInternal(Path classes) throws IOException {
        try (Stream<Path> files = Files.walk(classes)) {
            return files.map(file -> classes.relativize(file).toString().replace(File.separatorChar, '/'))
                    .filter(name -> name.endsWith(".class") && !name.contains("/internal/"))
                    .toList();
        }
    }

    private static boolean isApi(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }

    private static boolean isApi(Member member) {
        return isApi(member.getModifiers()) && !member.isSynthetic();
    }

    private static boolean isPlain(Class<?> type) {
        return !type.isInterface() && !type.isEnum() && !type.isRecord();
    }

    private static String declaration(Class<?> type) {
        List<String> members = new ArrayList<>();
        if (type.isEnum()) {
            members.add(Stream.of(type.getFields())
                    .filter(Field::isEnumConstant)
                    .map(Field::getName)
                    .collect(joining(", ", "", ";")));
        }
        Stream.of(type.getDeclaredFields())
                .filter(field -> isApi(field) && !field.isEnumConstant())
                .map(Signatures::field)
                .sorted()
                .forEach(members::add);
        if (Stream.of(type.getDeclaredFields())
                .anyMatch(field -> field.getName().equals("serialVersionUID"))) {
            members.add("private static final long serialVersionUID = "
                    + ObjectStreamClass.lookupAny(type).getSerialVersionUID() + "L;");
        }
        List<String> constructors = Stream.of(type.getDeclaredConstructors())
                .filter(constructor -> isApi(constructor) && !isCanonical(constructor))
                .map(constructor ->
                        executable(constructor, type.getSimpleName()) + (type.isRecord() ? recordBody(type) : BODY))
                .sorted()
                .toList();
        if (constructors.isEmpty() && isPlain(type)) {
            // Or the compiler would add a public one.
            members.add("private " + type.getSimpleName() + "() {}");
        }
        members.addAll(constructors);
        Stream.of(type.getDeclaredMethods())
                .filter(method ->
                        isApi(method) && !(type.isEnum() && method.getName().matches("values|valueOf")))
                .sorted(Comparator.comparing(Method::getName).thenComparing(Method::toString))
                .map(method -> executable(method, name(method.getGenericReturnType()) + " " + method.getName())
                        + (Modifier.isAbstract(method.getModifiers()) ? ";" : BODY))
                .forEach(members::add);
        Stream.of(type.getDeclaredClasses())
                .filter(nested -> isApi(nested.getModifiers()))
                .map(Signatures::declaration)
                .sorted()
                .forEach(members::add);
        return header(type) + " {\n"
                + members.stream().map(member -> member.indent(4)).collect(joining()) + "}\n";
    }

    private static String header(Class<?> type) {
        boolean isClass = isPlain(type);
        String kind = isClass ? "class" : type.isInterface() ? "interface" : type.isEnum() ? "enum" : "record";
        return Modifier.toString(type.getModifiers()
                        & (isClass ? Modifier.classModifiers() : Modifier.PUBLIC | Modifier.PROTECTED))
                + " " + kind + " " + type.getSimpleName() + variables(type.getTypeParameters(), "")
                + (type.isRecord()
                        ? Stream.of(type.getRecordComponents())
                                .map(part -> name(part.getGenericType()) + " " + part.getName())
                                .collect(joining(", ", "(", ")"))
                        : "")
                + (isClass && type.getSuperclass() != Object.class
                        ? " extends " + name(type.getGenericSuperclass())
                        : "")
                + list(
                        type.isInterface() ? " extends " : " implements ",
                        type.getGenericInterfaces(),
                        Signatures::name,
                        "");
    }

    private static String field(Field field) {
        String type = name(field.getGenericType());
        // Not a constant, which the compiler would copy into a program.
        return Modifier.toString(field.getModifiers()) + " " + type + " " + field.getName() + " = (" + type
                + ") (Object) null;";
    }

    private static String executable(Executable executable, String named) {
        Type[] types = executable.getGenericParameterTypes();
        List<String> parameters = new ArrayList<>();
        for (int i = 0; i < types.length; i++) {
            boolean many = executable.isVarArgs() && i == types.length - 1;
            parameters.add((many ? name(types[i]).replaceFirst("\\[]$", "...") : name(types[i])) + " "
                    + executable.getParameters()[i].getName());
        }
        return Modifier.toString(executable.getModifiers() & Modifier.methodModifiers())
                + (executable instanceof Method method && method.isDefault() ? " default " : " ")
                + variables(executable.getTypeParameters(), " ") + named + "(" + String.join(", ", parameters) + ")"
                + list(" throws ", executable.getGenericExceptionTypes(), Signatures::name, "");
    }

    /** A record's header declares this constructor. */
    private static boolean isCanonical(Executable constructor) {
        Class<?> type = constructor.getDeclaringClass();
        return type.isRecord()
                && List.of(constructor.getParameterTypes())
                        .equals(Stream.of(type.getRecordComponents())
                                .map(RecordComponent::getType)
                                .toList());
    }

    /** Any other must call that one. */
    private static String recordBody(Class<?> type) {
        return Stream.of(type.getRecordComponents())
                .map(part -> "(" + name(part.getGenericType()) + ") (Object) null")
                .collect(joining(", ", " { this(", "); }"));
    }

    private static String variables(TypeVariable<?>[] variables, String after) {
        return list("<", variables, Signatures::variable, ">" + after);
    }

    private static String variable(TypeVariable<?> variable) {
        String bounds = Stream.of(variable.getBounds()).map(Signatures::name).collect(joining(" & "));
        return variable.getName() + (bounds.equals("Object") ? "" : " extends " + bounds);
    }

    private static <T> String list(String before, T[] items, Function<T, String> text, String after) {
        return items.length == 0 ? "" : Stream.of(items).map(text).collect(joining(", ", before, after));
    }

    private static String name(Type type) {
        return type.getTypeName().replace('$', '.').replaceAll("\\bjava\\.lang\\.(?=[A-Z])", "");
    }
}
