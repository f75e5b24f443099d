package io.github.callpipe.internal.hop;

import io.github.callpipe.internal.message.JobErrors;
import io.github.callpipe.internal.message.Words;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.xml.XMLConstants;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.Node;
import org.xml.sax.SAXException;
import org.xml.sax.SAXParseException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * An XML element that tracks which of its children were read, so that any option that the import did not handle can be
 * refused.
 */
final class PipelineElement {
    private static final int MAX_BYTES = 32 << 20;
    private static final PipelineElement ABSENT = new PipelineElement("", "", List.of());

    /** Matches the values of an option that is not in use. */
    private static final Pattern UNUSED_OPTION_VALUE = Pattern.compile("(?i)|n|no|false|none|0|-1|-2");

    final String name;
    private final String text;
    private final List<PipelineElement> children;
    private boolean wasRead;

    private PipelineElement(String name, String text, List<PipelineElement> children) {
        this.name = name;
        this.text = text;
        this.children = children;
    }

    /** Parses a file. A DOCTYPE is refused, which also rules out all entity declarations. */
    static PipelineElement parse(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            if (Files.size(file) > MAX_BYTES) {
                throw JobErrors.refused("The file is larger than " + (MAX_BYTES >> 20) + " MiB.");
            }
            DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
            factory.setFeature(XMLConstants.FEATURE_SECURE_PROCESSING, true);
            factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            factory.setAttribute("jdk.xml.maxElementDepth", "100");
            DocumentBuilder builder = factory.newDocumentBuilder();
            builder.setErrorHandler(new DefaultHandler());
            return of(builder.parse(in).getDocumentElement());
        } catch (SAXParseException e) {
            throw JobErrors.refused(
                    "Line " + e.getLineNumber() + " is not XML that a pipeline may have: " + e.getMessage());
        } catch (IOException | SAXException | ParserConfigurationException e) {
            throw JobErrors.refused("Cannot read the file: " + Words.messageOf(e) + ".");
        }
    }

    private static PipelineElement of(Element element) {
        List<PipelineElement> children = new ArrayList<>();
        for (Node child = element.getFirstChild(); child != null; child = child.getNextSibling()) {
            if (child instanceof Element inner) {
                children.add(of(inner));
            }
        }
        return new PipelineElement(element.getTagName(), children.isEmpty() ? element.getTextContent() : "", children);
    }

    /**
     * Returns the elements at a path.
     *
     * @param path element names separated by /, each of which may list alternative spellings separated by a
     *     vertical bar
     */
    List<PipelineElement> findAll(String path) {
        String[] parts = path.split("/", 2);
        List<String> names = List.of(parts[0].split("\\|", -1));
        Stream<PipelineElement> found = children.stream().filter(child -> names.contains(child.name));
        return (parts.length == 1 ? found : found.flatMap(child -> child.findAll(parts[1]).stream())).toList();
    }

    boolean has(String path) {
        return !findAll(path).isEmpty();
    }

    /** Returns the element's untrimmed text, and marks the element as read. */
    String rawText() {
        wasRead = true;
        return text;
    }

    String rawText(String path) {
        return findAll(path).stream().findFirst().orElse(ABSENT).rawText();
    }

    /** Returns the trimmed text at a path, or an empty string if the element is absent. */
    String text(String path) {
        return rawText(path).strip();
    }

    boolean isTransformOfType(String type) {
        return text("type").equalsIgnoreCase(type);
    }

    boolean isOn(String path) {
        return text(path).matches("(?i)y|yes|t|true");
    }

    /** Marks options as read, because they cannot change the result. */
    void ignore(String... paths) {
        Stream.of(paths).flatMap(path -> findAll(path).stream()).forEach(part -> part.wasRead = true);
    }

    /** Returns the paths of the options that are set but were never read. */
    Stream<String> unreadOptions() {
        return children.stream()
                .filter(child -> !child.wasRead)
                .flatMap(child -> child.children.isEmpty()
                        ? Stream.of(child.name)
                                .filter(leaf -> !UNUSED_OPTION_VALUE
                                        .matcher(child.text.strip())
                                        .matches())
                        : child.unreadOptions().map(inner -> child.name + "/" + inner));
    }
}
