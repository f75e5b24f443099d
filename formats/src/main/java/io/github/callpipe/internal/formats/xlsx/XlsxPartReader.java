package io.github.callpipe.internal.formats.xlsx;

import com.fasterxml.aalto.stax.InputFactoryImpl;
import io.github.callpipe.internal.message.Words;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.codehaus.stax2.XMLInputFactory2;
import org.jspecify.annotations.Nullable;

/**
 * A cursor over one XML part of a workbook, which starts inside the root element. Names are compared without their
 * namespaces, which differ between strict and transitional workbooks.
 */
final class XlsxPartReader implements Closeable {
    private static final int MAX_TEXT_LENGTH = 64 << 20;

    private final InputStream in;
    private final XMLStreamReader xml;

    XlsxPartReader(InputStream in) throws IOException {
        this.in = in;
        XMLInputFactory factory = new InputFactoryImpl();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        // A lazy parser could throw unchecked exceptions from any call.
        factory.setProperty(XMLInputFactory2.P_LAZY_PARSING, false);
        try {
            xml = factory.createXMLStreamReader(in);
        } catch (XMLStreamException e) {
            throw damaged(e);
        }
        enter();
    }

    static IOException damaged(String reason) {
        return new IOException("the workbook is damaged: " + reason);
    }

    private static IOException damaged(XMLStreamException cause) {
        return new IOException(
                "the workbook is damaged: " + Words.messageOf(cause).replace('\n', ' '), cause);
    }

    /** Enters the next child of the current element. If there is none, leaves the current element and returns false. */
    boolean enter() throws IOException {
        int event = next();
        while (event != XMLStreamConstants.START_ELEMENT && event != XMLStreamConstants.END_ELEMENT) {
            event = next();
        }
        return event == XMLStreamConstants.START_ELEMENT;
    }

    /** Works like {@link #enter()}, but skips children with other names. */
    boolean enter(String name) throws IOException {
        while (enter()) {
            if (name().equals(name)) {
                return true;
            }
            leave();
        }
        return false;
    }

    void leave() throws IOException {
        int depth = 1;
        while (depth > 0) {
            depth += enter() ? 1 : -1;
        }
    }

    String name() {
        return xml.getLocalName();
    }

    @Nullable
    String attribute(String name) {
        for (int i = 0; i < xml.getAttributeCount(); i++) {
            if (xml.getAttributeLocalName(i).equals(name)) {
                return xml.getAttributeValue(i);
            }
        }
        return null;
    }

    boolean isOn(String attribute) {
        return "1".equals(attribute(attribute)) || "true".equalsIgnoreCase(attribute(attribute));
    }

    int intAttribute(String attribute, int otherwise) throws IOException {
        String text = attribute(attribute);
        return text == null || text.isBlank() ? otherwise : parseInt(text);
    }

    static int parseInt(String text) throws IOException {
        try {
            return Integer.parseInt(text.strip());
        } catch (NumberFormatException e) {
            throw damaged(Words.quoted(text) + " stands where a whole number belongs");
        }
    }

    /** Reads the text of the current element, and leaves the element. */
    String readText() throws IOException {
        StringBuilder text = new StringBuilder();
        for (int event = next(); event != XMLStreamConstants.END_ELEMENT; event = next()) {
            switch (event) {
                case XMLStreamConstants.COMMENT, XMLStreamConstants.PROCESSING_INSTRUCTION -> {}
                case XMLStreamConstants.CHARACTERS, XMLStreamConstants.CDATA, XMLStreamConstants.SPACE ->
                    append(text, xml.getText());
                default -> throw damaged("a value holds markup");
            }
        }
        return text.toString();
    }

    /** Reads the current shared or inline string without its phonetic hints, and leaves the element. */
    String readRichString() throws IOException {
        StringBuilder string = new StringBuilder();
        while (enter()) {
            switch (name()) {
                case "t" -> append(string, XlsxCellDecoder.unescape(readText()));
                case "r" -> {
                    while (enter("t")) {
                        append(string, XlsxCellDecoder.unescape(readText()));
                    }
                }
                default -> leave();
            }
        }
        return string.toString();
    }

    private static void append(StringBuilder text, String more) throws IOException {
        if (text.append(more).length() > MAX_TEXT_LENGTH) {
            throw new IOException("a cell has more than " + Words.count(MAX_TEXT_LENGTH, "character"));
        }
    }

    private int next() throws IOException {
        try {
            int event = xml.next();
            if (event == XMLStreamConstants.END_DOCUMENT) {
                throw damaged("a part ends early");
            }
            return event;
        } catch (XMLStreamException e) {
            throw damaged(e);
        }
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
