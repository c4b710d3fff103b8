package library;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** A catalogue in an SQL database. */
public class JdbcCatalogue implements Catalogue {
    private final String url;

    public JdbcCatalogue(String url) {
        this.url = url;
    }

    @Override
    public int countBy(String author) throws SQLException {
        String query = "SELECT count(*) FROM books WHERE author = '" + author + "'";
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            ResultSet rows = statement.executeQuery(query);
            return rows.next() ? rows.getInt(1) : 0;
        }
    }
}
