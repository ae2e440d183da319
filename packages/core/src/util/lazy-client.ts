interface Sender {
  send(...request: never[]): unknown;
}

/** A client whose library is loaded with its first request. */
export function lazyClient<Client extends Sender>(make: () => Promise<Client>): Pick<Client, "send"> {
  let made: Promise<Client> | undefined;
  const send = async (...request: never[]) => {
    made ??= make();
    return (await made).send(...request);
  };
  return { send } as Pick<Client, "send">;
}
