import { TYPES } from "./catalog.ts";
import { onDemandPrice } from "./fleets.ts";
import { AwsError } from "./wire.ts";

/** The price list's answer. A type has a dearer product too, which only the filters keep out. */
export function getProducts(body: string): string {
  const {
    Filters,
    NextToken = "0",
  }: { Filters: { Type: string; Field: string; Value: string }[]; NextToken?: string } = JSON.parse(body);
  if (Filters.some(({ Value }) => Value.length > 1024)) throw new AwsError("InvalidParameter", "A value is too long");
  const usual = {
    regionCode: "us-east-1",
    preInstalledSw: "NA",
    capacitystatus: "Used",
    marketoption: "OnDemand",
    tenancy: "Shared",
    productFamily: "Compute Instance",
  };
  const products = Object.keys(TYPES).flatMap((instanceType) =>
    ["Linux", "Windows"].map((operatingSystem, at) => ({
      attributes: { ...usual, instanceType, operatingSystem } as Record<string, string>,
      USD: (onDemandPrice(instanceType) * (1 + at)).toFixed(10),
    })),
  );
  const matching = products.filter(({ attributes }) =>
    Filters.every(({ Type, Field, Value }) =>
      (Type === "ANY_OF" ? Value.split(",") : [Value]).includes(attributes[Field] ?? ""),
    ),
  );
  const end = Number(NextToken) + 3;
  const PriceList = matching.slice(Number(NextToken), end).map(({ attributes, USD }) =>
    JSON.stringify({
      product: { attributes },
      terms: { OnDemand: { term: { priceDimensions: { rate: { pricePerUnit: { USD } } } } } },
    }),
  );
  return JSON.stringify({ PriceList, NextToken: end < matching.length ? String(end) : undefined });
}
