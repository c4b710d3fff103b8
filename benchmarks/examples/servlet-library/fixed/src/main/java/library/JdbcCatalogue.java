package library;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** A catalogue in an SQL database. */
public class JdbcCatalogue implements Catalogue {
    private final String url;

    public JdbcCatalogue(String url) {
        this.url = url;
    }

    @Override
    public int countBy(String author) throws SQLException {
        String query = "SELECT count(*) FROM books WHERE author = ?";
        try (Connection connection = DriverManager.getConnection(url);
                PreparedStatement statement = connection.prepareStatement(query)) {
            statement.setString(1, author);
            ResultSet rows = statement.executeQuery();
            return rows.next() ? rows.getInt(1) : 0;
        }
    }
}
