"""One history of changes that uses every change type and every field type, on standard and custom objects."""

LONG_TEXT = "\r\n".join(f"Line {number} of a long text, with a ü" for number in range(60))
EMPLOYEE = {
    "Name": 'Zoë "Z", O\'Neil 🙂', "Active__c": True, "Tenure__c": "3.0", "Salary__c": "12500000", "Bonus__c": "0.125",
    "Hired__c": "1969-07-20", "Reviewed__c": "2024-02-29T23:59:59Z", "Shift__c": "08:15:30.250",
    "Email__c": "zoe@example.com", "Phone__c": "0047 555", "Level__c": "1", "Skills__c": "C;SQL", "Code__c": "007",
    "Summary__c": "two\r\nlines,\ta tab and a \\ backslash", "Notes__c": LONG_TEXT, "Bio__c": "<p>a &amp; b</p>",
    "Desk__Latitude__s": "59.9139", "Desk__Longitude__s": "-10.7522", "Home__City__s": "Tromsø"}


def play_history(org):
    with org.transaction() as transaction:
        accounts = [transaction.create("Account", Name=f"Account {number}", Phone="555", BillingCity="Oslo",
                                       BillingStreet="1 Quay", AnnualRevenue="1000.5") for number in range(4)]
        case = transaction.create("Case", AccountId=accounts[0], Subject="Late", Status="New")
        contact = transaction.create("Contact", Salutation="Dr.", FirstName="Ana", LastName="Lind")
    employees = [org.create("Employee__c", **EMPLOYEE) for _ in range(3)]

    org.update(case, Status="Closed", IsClosed=True, ClosedDate="2024-03-01T10:00:00Z")
    org.update(contact, LastName="Berg")
    org.update(accounts[0], Phone=None, BillingStreet=None)
    org.update(accounts[1], BillingCity="Bergen")
    org.update(accounts[1:], Industry="Shipping", NumberOfEmployees=0)
    org.update(employees[0], Notes__c=LONG_TEXT.replace("Line 30", "A changed line"), Active__c=False)
    org.update(employees[1], Hired__c=None, Desk__Latitude__s="60", Home__City__s=None)
    org.update(employees[:2], Tenure__c="-0.5")
    org.delete(accounts[2:])
    org.delete(employees[1:])
    org.undelete(accounts[2])
    org.undelete(employees[1])
